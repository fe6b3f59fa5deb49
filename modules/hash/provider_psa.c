#include <etch/zephyr_hasher.h>

#include <errno.h>
#include <psa/crypto.h>
#include <string.h>
#include <zephyr/sys/util.h>

/* TF-M copies each call's input into a buffer of a few kilobytes. */
#define PIECE_MAX 1024

static psa_status_t hash_in_pieces(uint8_t out[ETCH_HASH_SIZE], const uint8_t *data, size_t size)
{
	psa_hash_operation_t operation = psa_hash_operation_init();
	psa_status_t status = psa_hash_setup(&operation, PSA_ALG_SHA_256);

	for (size_t at = 0; status == PSA_SUCCESS && at < size; at += PIECE_MAX) {
		status = psa_hash_update(&operation, &data[at], MIN(size - at, PIECE_MAX));
	}
	if (status == PSA_SUCCESS) {
		status = psa_hash_finish(&operation, out, ETCH_HASH_SIZE, &size);
	}
	psa_hash_abort(&operation);
	return status;
}

static int digest(void *context, uint8_t out[ETCH_HASH_SIZE], const uint8_t *data, size_t size)
{
	/* The output may overlap the input, and must not be touched before that is read. */
	uint8_t hash[ETCH_HASH_SIZE];
	size_t written;
	psa_status_t status = size > PIECE_MAX ? hash_in_pieces(hash, data, size)
					       : psa_hash_compute(PSA_ALG_SHA_256, data, size, hash,
								  ETCH_HASH_SIZE, &written);

	(void)context;
	if (status != PSA_SUCCESS) {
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
