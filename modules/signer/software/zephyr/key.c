#include <etch/software_key.h>
#include <etch/zephyr_signer.h>

int etch_zephyr_key_open(struct etch_key *out, const struct etch_vault *vault,
			 const struct etch_entropy *entropy)
{
	static struct etch_software_key key;

	etch_software_key_open(&key, out, vault, entropy);
	return 0;
}
