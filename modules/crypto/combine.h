#ifndef ETCH_CRYPTO_COMBINE_H
#define ETCH_CRYPTO_COMBINE_H

#include "point.h"

/* a G + b Q, in variable time: for public values only. Q is on the curve. */
void etch_combine(struct jacobian *out, const uint32_t a[WORDS], const uint32_t b[WORDS],
		  const struct affine *q);

#endif
