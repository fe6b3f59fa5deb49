/* Functions that stretch a password into a 32-byte key. docs/optional/password-hashing.md compares
 * them. */
#ifndef ETCH_PASSWORD_HASH_H
#define ETCH_PASSWORD_HASH_H

#include <etch/rlp.h>

#define ETCH_PASSWORD_HASH_SIZE 32

/** PBKDF2-HMAC-SHA-256, RFC 8018. -EINVAL if @p iterations is 0. */
int etch_pbkdf2(uint8_t out[ETCH_PASSWORD_HASH_SIZE], struct etch_span password,
		struct etch_span salt, uint32_t iterations);

union etch_aesctr_row {
	uint8_t bytes[ETCH_PASSWORD_HASH_SIZE];
	uint64_t words[ETCH_PASSWORD_HASH_SIZE / 8];
};

struct etch_aesctr_cost {
	union etch_aesctr_row *memory; /**< Room for the rows. It is wiped afterwards. */
	uint32_t rows;
	uint32_t passes;
};

/*
 * From Álvarez, Andrade and Zamora, Symmetry 10(12), 705. Both need psa_crypto_init(), and give
 * -EINVAL for a cost of 0 or -EIO if PSA fails.
 */

int etch_aesctr_i(uint8_t out[ETCH_PASSWORD_HASH_SIZE], struct etch_span password,
		  struct etch_span salt, const struct etch_aesctr_cost *cost);

/** For comparison only: its result can be had without paying either cost. */
int etch_aesctr_f(uint8_t out[ETCH_PASSWORD_HASH_SIZE], struct etch_span password,
		  struct etch_span salt, const struct etch_aesctr_cost *cost);

#endif
