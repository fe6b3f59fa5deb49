/* Secret multiples of G, behind a blinding that changes with each use. */
#ifndef ETCH_CRYPTO_BLINDING_H
#define ETCH_CRYPTO_BLINDING_H

#include <etch/secp256k1.h>

#include "point.h"

struct multiple {
	struct affine point;
	/* A fresh secret, for the caller to blind its own arithmetic with. */
	uint32_t mask[WORDS];
};

void etch_blinding_seed(struct etch_secp256k1 *context, const uint8_t entropy[32]);

/*
 * @p scalar times G. @p again is the same number, got by another way, and the work is checked
 * against it. -EFAULT means a fault, or a context that is damaged or was never seeded.
 *
 * Success is 0 and not true: a skipped call seems to return its first argument.
 */
int etch_blinding_multiply(struct etch_secp256k1 *context, struct multiple *out,
			   const uint32_t scalar[WORDS], const uint32_t again[WORDS]);

#endif
