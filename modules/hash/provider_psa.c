#include <etch/zephyr_hasher.h>

#include <errno.h>
#include <psa/crypto.h>
#include <string.h>

static int digest(void *context, uint8_t out[ETCH_HASH_SIZE], const uint8_t *data, size_t size)
{
	/* TF-M refuses an output that overlaps an input. */
	uint8_t hash[ETCH_HASH_SIZE];
	size_t hash_size;

	(void)context;
	if (psa_hash_compute(PSA_ALG_SHA_256, data, size, hash, sizeof(hash), &hash_size) !=
	    PSA_SUCCESS) {
		return -EIO;
	}
	memcpy(out, hash, sizeof(hash));
	return 0;
}

const struct etch_hasher *etch_zephyr_hasher(void)
{
	static const struct etch_hasher hasher = {ETCH_HASH_SHA256, "psa", digest, NULL};

	/* A failure here shows in each digest. */
	(void)psa_crypto_init();
	return &hasher;
}
