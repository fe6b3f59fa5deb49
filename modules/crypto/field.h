/*
 * Arithmetic modulo p = 2^256 - 2^32 - 977, in constant time. An element is any 256-bit number:
 * those from p up stand for small ones until etch_field_normalize.
 */
#ifndef ETCH_CRYPTO_FIELD_H
#define ETCH_CRYPTO_FIELD_H

#include "words.h"

/* 2^256 is 2^32 + FIELD_FOLD. */
#define FIELD_FOLD 977

/* These five have Cortex-M kernels. */
void etch_field_mul(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);
void etch_field_square(uint32_t out[WORDS], const uint32_t a[WORDS]);
void etch_field_add(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);
void etch_field_sub(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);
void etch_field_half(uint32_t out[WORDS], const uint32_t a[WORDS]);

void etch_field_negate(uint32_t out[WORDS], const uint32_t a[WORDS]);
void etch_field_normalize(uint32_t a[WORDS]);
bool etch_field_zero(const uint32_t a[WORDS]);
bool etch_field_equal(const uint32_t a[WORDS], const uint32_t b[WORDS]);

/* Gives 0 for 0. */
void etch_field_invert(uint32_t out[WORDS], const uint32_t a[WORDS]);

/* A square root, if there is one: the caller checks. */
void etch_field_root(uint32_t out[WORDS], const uint32_t a[WORDS]);

#endif
