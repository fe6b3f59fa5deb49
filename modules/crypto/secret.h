/* Tools for code that handles secrets. */
#ifndef ETCH_CRYPTO_SECRET_H
#define ETCH_CRYPTO_SECRET_H

#include "cpu.h"

#include <stdint.h>

/* Hides what a value can be, so that the compiler cannot turn arithmetic on it into a branch. */
INLINE uint32_t opaque(uint32_t value)
{
	__asm__("" : "+r"(value));
	return value;
}

/* All ones for 1, and zero for 0. */
INLINE uint32_t mask_of(uint32_t bit)
{
	return opaque(0 - bit);
}

/*
 * Zeroes the stack below the caller, where an OWN_FRAME function that it called has left secrets.
 * Unlike wiping each variable, this reaches the registers that the compiler spilled.
 */
void etch_wipe_stack(void);

#endif
