/* The vault here is RAM, so that keys can be made again and again. */
#include "meter.h"
#include "parts.h"
#include "signer_doubles.h"

#include <etch/zephyr_signer.h>

#include <psa/crypto.h>
#include <zephyr/kernel.h>

BUILD_ASSERT(!IS_ENABLED(CONFIG_ETCH_SIGNER_SE05X) ||
		     IS_ENABLED(CONFIG_ETCH_SE05X_KEEP_FACTORY_KEYS),
	     "Binding the chip to a vault in RAM would lock it for good.");

static struct test_vault vault;
static struct etch_key key;
static struct etch_signature signature;
static uint8_t public_key[64];
static uint8_t digest[32];
static uint8_t extra[32];

static int open_key(void)
{
	test_vault_init(&vault);
	return etch_zephyr_key_open(&key, &vault.vault, &etch_zephyr_entropy);
}

static int forget_key(const struct trial *trial)
{
#ifdef CONFIG_ETCH_SIGNER_PSA
	psa_destroy_key(CONFIG_ETCH_SIGNER_PSA_KEY_ID);
#endif
	return open_key();
}

static int make_key(const struct trial *trial)
{
	int error = key.ops->generate(key.context);

	return error != 0 ? error : key.ops->public_key(key.context, public_key);
}

static int draw_inputs(const struct trial *trial)
{
	int error = etch_zephyr_entropy.fill(NULL, digest, sizeof(digest));

	return error != 0 ? error : etch_zephyr_entropy.fill(NULL, extra, sizeof(extra));
}

/* As far as a transaction needs: low s and a recovery id. */
static int sign(const struct trial *trial)
{
	int error = key.ops->sign(key.context, &signature, digest, extra);

	error = error != 0 ? error : etch_secp256k1_fold(&signature);
	if (error == 0 && signature.recovery == ETCH_RECOVERY_UNKNOWN) {
		error = etch_secp256k1_find_recovery(&signature, digest, public_key);
	}
	return error;
}

static int draw_signature(const struct trial *trial)
{
	int error = draw_inputs(trial);

	return error != 0 ? error : sign(trial);
}

static int verify(const struct trial *trial)
{
	return etch_secp256k1_verify(&signature, digest, public_key);
}

void compare_key(bool blank)
{
	meter_require(open_key(), "opening the key");

	const char *name = key.ops->name;
	bool has_key = key.ops->public_key(key.context, public_key) == 0;

	/* A secure element never gives up its key, so it makes only one. */
	if (!has_key || (blank && !key.ops->in_element)) {
		meter_measure(&(struct trial){name, "keygen", 0,
					      key.ops->in_element ? 1 : CURVE_RUNS, forget_key,
					      make_key});
	}
	meter_measure(&(struct trial){name, "sign", 0, CURVE_RUNS, draw_inputs, sign});
	meter_measure(&(struct trial){name, "verify", 0, CURVE_RUNS, draw_signature, verify});
}
