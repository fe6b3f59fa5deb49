#ifndef ETCH_CRYPTO_INVERSE_H
#define ETCH_CRYPTO_INVERSE_H

#include "words.h"

/* 1 / a modulo p or n, or 0 for 0. @p a is fully reduced, and @p complement is 2^256 - modulus. */
void etch_inverse(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t modulus[WORDS],
		  const uint32_t complement[WORDS]);

#endif
