#include <etch/zephyr_hasher.h>

#include <errno.h>
#include <stdbool.h>
#include <tinycrypt/constants.h>
#include <tinycrypt/sha256.h>

static int digest(void *context, uint8_t out[ETCH_HASH_SIZE], const uint8_t *data, size_t size)
{
	struct tc_sha256_state_struct state;

	(void)context;
	/* TinyCrypt refuses NULL data even where the size is 0. */
	bool done = tc_sha256_init(&state) == TC_CRYPTO_SUCCESS &&
		    (size == 0 || tc_sha256_update(&state, data, size) == TC_CRYPTO_SUCCESS) &&
		    tc_sha256_final(out, &state) == TC_CRYPTO_SUCCESS;

	return done ? 0 : -EIO;
}

const struct etch_hasher *etch_zephyr_hasher(void)
{
	static const struct etch_hasher hasher = {ETCH_HASH_SHA256, "tinycrypt", digest, NULL};

	return &hasher;
}
