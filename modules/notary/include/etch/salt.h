/* The salts that keep a leaf's hash from confirming a guess at its reading. */
#ifndef ETCH_SALT_H
#define ETCH_SALT_H

#include <etch/log.h>

#define ETCH_SEED_SIZE 16
#define ETCH_SALT_SIZE 15

/** The salts of one batch, in order: a ChaCha20 keystream. */
struct etch_salts {
	uint32_t input[16];
	uint8_t block[64];
	uint32_t count;
};

/** The seed of the batch that starts at index @p first. */
void etch_salt_seed(uint8_t out[ETCH_SEED_SIZE], const uint8_t secret[ETCH_LOG_SECRET_SIZE],
		    uint64_t first);

void etch_salts_init(struct etch_salts *salts, const uint8_t seed[ETCH_SEED_SIZE],
		     const uint8_t stream[ETCH_STREAM_SIZE]);

/** Marks a leaf as salted and appends the next salt, for which it must have room. */
void etch_salts_apply(struct etch_salts *salts, uint8_t *leaf, size_t size);

#endif
