#include <etch/psa_key.h>
#include <etch/zephyr_signer.h>

#include <zephyr/kernel.h>

int etch_zephyr_key_open(struct etch_key *out, const struct etch_vault *vault,
			 const struct etch_entropy *entropy)
{
	static struct etch_psa_key key;

	ARG_UNUSED(vault);
	ARG_UNUSED(entropy);
	etch_psa_key_open(&key, out, CONFIG_ETCH_SIGNER_PSA_KEY_ID);
	out->predictable = IS_ENABLED(CONFIG_MBEDTLS_PSA_CRYPTO_EXTERNAL_RNG_ALLOW_NON_CSPRNG);
	return 0;
}
