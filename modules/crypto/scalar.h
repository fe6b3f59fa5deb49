/* Arithmetic modulo the group's order n, in constant time. Results are fully reduced. */
#ifndef ETCH_CRYPTO_SCALAR_H
#define ETCH_CRYPTO_SCALAR_H

#include "words.h"

/* Reduces the number, and returns whether it was from 1 to n - 1. */
bool etch_scalar_load(uint32_t out[WORDS], const uint8_t big_endian[32]);

/* Takes any 256-bit numbers. The others need reduced ones. */
void etch_scalar_mul(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);
void etch_scalar_add(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);
void etch_scalar_negate(uint32_t out[WORDS], const uint32_t a[WORDS]);
void etch_scalar_invert(uint32_t out[WORDS], const uint32_t a[WORDS]);

/* Leaves the smaller of a and -a, and returns 1 if that is -a. */
uint32_t etch_scalar_fold(uint32_t a[WORDS]);

#endif
