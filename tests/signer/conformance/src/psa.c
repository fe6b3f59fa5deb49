#include "backend.h"
#include "etch_test.h"

#include <etch/psa_key.h>
#include <etch/zephyr_signer.h>

#include <mbedtls/platform.h>

#define KEY_ID CONFIG_ETCH_SIGNER_PSA_KEY_ID

/* Provisioning adopts the imported key. The test below covers making one. */
static int open_key(struct etch_key *out, const struct etch_vault *vault,
		    const struct etch_entropy *entropy)
{
	psa_key_attributes_t attributes = etch_psa_key_attributes(KEY_ID);
	psa_key_id_t id;
	uint8_t note = 1;

	/* Only once, or a key that failed to persist would go unnoticed. */
	if (vault->get(vault->context, &note, 1, ETCH_VAULT_BACKEND_ITEM) == -ENOENT) {
		CHECK_OK(psa_import_key(&attributes, conformance_key, 32, &id));
		CHECK_OK(vault->set(vault->context, ETCH_VAULT_BACKEND_ITEM, &note, 1));
	}
	psa_purge_key(KEY_ID);
	return etch_zephyr_key_open(out, vault, entropy);
}

static void **hoard;

static const char *inject(size_t fault)
{
	void **block;

	ARG_UNUSED(fault);
	while ((block = mbedtls_calloc(1, 64)) != NULL) {
		*block = hoard;
		hoard = block;
	}
	return "no heap";
}

static void clear(void)
{
	while (hoard != NULL) {
		void **next = *hoard;

		mbedtls_free(hoard);
		hoard = next;
	}
}

const struct conformance_backend conformance_backend = {
	.name = "psa",
	.has_known_key = true,
	.open_key = open_key,
	.fault_count = 1,
	.inject = inject,
	.clear = clear,
};

static size_t free_blocks(void)
{
	size_t count = 0;

	inject(0);
	for (void **block = hoard; block != NULL; block = *block) {
		count++;
	}
	clear();
	return count;
}

TEST_SUITE(psa);

TEST(psa, signing_gives_back_all_of_the_heap)
{
	struct etch_psa_key state;
	struct etch_key key;
	struct etch_signature signature;
	const uint8_t digest[32] = {1};

	CHECK_OK(psa_crypto_init());
	etch_psa_key_open(&state, &key, KEY_ID + 2);
	CHECK_OK(key.ops->generate(key.context));

	size_t before = free_blocks();

	CHECK_OK(key.ops->sign(key.context, &signature, digest, NULL));
	CHECK_EQUAL(free_blocks(), before);
	CHECK_OK(psa_destroy_key(state.id));
}

TEST(psa, makes_one_persistent_key_that_cannot_be_exported)
{
	struct etch_psa_key state;
	struct etch_key key;
	uint8_t first[64];
	uint8_t second[64];
	size_t size;

	CHECK_OK(psa_crypto_init());
	etch_psa_key_open(&state, &key, KEY_ID + 1);
	CHECK_EQUAL(key.ops->public_key(key.context, first), -ENOENT);
	CHECK_OK(key.ops->generate(key.context));
	CHECK_OK(key.ops->public_key(key.context, first));
	CHECK_OK(psa_purge_key(state.id));
	CHECK_EQUAL(key.ops->generate(key.context), -EEXIST);
	CHECK_OK(key.ops->public_key(key.context, second));
	CHECK_BYTES(first, second, sizeof(first));
	CHECK_EQUAL(psa_export_key(state.id, second, sizeof(second), &size),
		    PSA_ERROR_NOT_PERMITTED);
	CHECK_OK(psa_destroy_key(state.id));
}
