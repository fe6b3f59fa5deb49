/* Multiples of the generator G, from a table. */
#ifndef ETCH_CRYPTO_COMB_H
#define ETCH_CRYPTO_COMB_H

#include "comb_shape.h"
#include "point.h"

/* (digits - etch_comb_bias) G, in constant time, with coordinates blinded by a non-zero @p z. */
void etch_comb_secret(struct xyzz *out, const uint32_t digits[WORDS], const uint32_t z[WORDS]);

/* sum = 2^(COMB_SPACING - 1) sum + scalar G, for a public scalar. */
void etch_comb_public(struct jacobian *sum, const uint32_t scalar[WORDS]);

/* Copies one row, reading all of them: an index would show through caches and flash buffers. */
void etch_comb_scan(uint32_t out[WORDS], const uint32_t rows[COMB_ENTRIES][WORDS], uint32_t index);

#endif
