/*
 * Arithmetic modulo p = 2^256 - 2^32 - 977, in constant time. An element is any 256-bit number:
 * those from p up stand for small ones until etch_field_normalize.
 */
#ifndef ETCH_CRYPTO_FIELD_H
#define ETCH_CRYPTO_FIELD_H

#include "words.h"

/* 2^256 is 2^32 + FIELD_FOLD. */
#define FIELD_FOLD 977

/* These six have Cortex-M kernels. */
void etch_field_mul(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);
void etch_field_square(uint32_t out[WORDS], const uint32_t a[WORDS]);
void etch_field_add(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);
void etch_field_sub(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);
void etch_field_half(uint32_t out[WORDS], const uint32_t a[WORDS]);
/* As in adding or doubling a point: a becomes a - 2 b - c, and b then b - a. @p c may be NULL. */
void etch_field_sub_twice(uint32_t a[WORDS], uint32_t b[WORDS], const uint32_t *c);

/* For public numbers. These may stop carrying early, and use the M3's long multiplies. */
#if KERNEL_MORE_SUMS
void etch_field_add_public(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);
void etch_field_sub_public(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);
void etch_field_sub_twice_public(uint32_t a[WORDS], uint32_t b[WORDS], const uint32_t *c);
#else
#define etch_field_add_public       etch_field_add
#define etch_field_sub_public       etch_field_sub
#define etch_field_sub_twice_public etch_field_sub_twice
#endif
#if KERNEL_M3
void etch_field_mul_public(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);
void etch_field_square_public(uint32_t out[WORDS], const uint32_t a[WORDS]);
#else
#define etch_field_mul_public    etch_field_mul
#define etch_field_square_public etch_field_square
#endif

void etch_field_negate(uint32_t out[WORDS], const uint32_t a[WORDS]);
void etch_field_normalize(uint32_t a[WORDS]);
bool etch_field_zero(const uint32_t a[WORDS]);
bool etch_field_equal(const uint32_t a[WORDS], const uint32_t b[WORDS]);

/* Gives 0 for 0. */
void etch_field_invert(uint32_t out[WORDS], const uint32_t a[WORDS]);

/* A square root of a public number, if there is one: the caller checks. */
void etch_field_root(uint32_t out[WORDS], const uint32_t a[WORDS]);

#endif
