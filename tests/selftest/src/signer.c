/* Never provisions: a key is made only once, and an SE05x that is bound stays bound. */
#include "selftest.h"
#include "signer_doubles.h"

#include <etch/address.h>
#include <etch/zephyr_signer.h>

/* Any policy lets the key vouch for a TLS key. These bytes are none, and the signature stays here.
 */
static void try_provisioned_key(const struct etch_signer *signer, const uint8_t *address)
{
	const uint8_t no_key[65] = {0x04};
	struct etch_signature signature;
	uint8_t packed[65];
	uint8_t digest[32];
	char text[ETCH_ADDRESS_TEXT_SIZE];

	zassert_ok(signer->ops->vouch(signer->context, &signature, no_key), "it cannot sign");
	etch_address_notice_digest(digest, "Etch TLS key v1\n", address, no_key, sizeof(no_key));
	memcpy(packed, signature.r, 32);
	memcpy(&packed[32], signature.s, 32);
	packed[64] = signature.recovery;
	zassert_true(etch_address_signed(address, digest, packed), "its signature is wrong");
	etch_address_format(text, address);
	TC_PRINT("%s: signed as %s\n", signer->backend, text);
}

#ifdef CONFIG_ETCH_SIGNER_GUARD
/* Returns false for a backend that would keep the key somewhere other than in this RAM. */
static bool try_temporary_key(void)
{
	static struct test_vault ram;
	const uint8_t digest[32] = {1};
	struct etch_signature signature;
	struct etch_key key;
	uint8_t point[64];

	test_vault_init(&ram);
	zassert_ok(etch_zephyr_key_open(&key, &ram.vault, &etch_zephyr_entropy));
	if (!IS_ENABLED(CONFIG_ETCH_SIGNER_SOFTWARE) && !IS_ENABLED(CONFIG_ETCH_SIGNER_STM32_PKA)) {
		int error = key.ops->public_key(key.context, point);

		zassert_true(error == 0 || error == -ENOENT, "it does not answer (%d)", error);
		return false;
	}
	zassert_ok(key.ops->generate(key.context), "it cannot make a key");
	zassert_ok(key.ops->public_key(key.context, point));
	zassert_ok(key.ops->sign(key.context, &signature, digest, NULL), "it cannot sign");
	zassert_ok(etch_secp256k1_fold(&signature));
	zassert_ok(etch_secp256k1_verify(&signature, digest, point), "its signature is wrong");
	return true;
}
#endif

ZTEST(selftest, test_signer)
{
	static struct etch_identity identity;
	struct etch_signer signer;

	zassert_ok(etch_zephyr_signer_open(&signer), "the backend is not ready");

	int error = signer.ops->identity(signer.context, &identity);

	if (error == 0) {
		try_provisioned_key(&signer, identity.address);
		return;
	}
	zassert_equal(error, -ENOENT, "the stored key cannot be used (%d)", error);
	if (!COND_CODE_1(CONFIG_ETCH_SIGNER_GUARD, (try_temporary_key()), (false))) {
		TC_PRINT("%s: it answers, but can sign only once provisioned\n", signer.backend);
		ztest_test_skip();
	}
	TC_PRINT("%s: not provisioned, so it signed with a key in RAM\n", signer.backend);
}
