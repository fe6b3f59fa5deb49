/* Multiples of the generator G, from a table. */
#ifndef ETCH_CRYPTO_COMB_H
#define ETCH_CRYPTO_COMB_H

#include "comb_shape.h"
#include "point.h"

/* Additions and doublings. */
#define COMB_STEPS (COMB_BLOCKS * COMB_SPACING + COMB_SPACING - 1)

/* A scalar, and zeros as far as the comb reads past it. */
struct digits {
	uint32_t words[WORDS + 1];
};

void etch_comb_digits(struct digits *out, const uint32_t scalar[WORDS],
		      const uint32_t offset[WORDS]);

/*
 * The first round, and then the rest. Together they make, in constant time,
 * sum = 2^(COMB_SPACING - 1) sum + (digits - etch_comb_bias) G.
 *
 * Each returns the trail so far, which is a checksum of the entries that it added.
 */
uint32_t etch_comb_begin(struct xyzz *sum, const struct digits *digits);
uint32_t etch_comb_finish(struct xyzz *sum, const struct digits *digits, uint32_t trail);

/* The trail that a comb with no fault leaves. */
uint32_t etch_comb_trail(const struct digits *digits);

/*
 * Copies one row, reading all of them: an index would show through caches and flash buffers. An
 * index past the end, up to 63, gives zeros.
 */
void etch_comb_scan(uint32_t out[WORDS], const uint32_t rows[COMB_ENTRIES][WORDS], uint32_t index);

#endif
