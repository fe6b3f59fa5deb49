/* Points on y^2 = x^3 + 7. */
#ifndef ETCH_CRYPTO_POINT_H
#define ETCH_CRYPTO_POINT_H

#include "field.h"

struct affine {
	uint32_t x[WORDS], y[WORDS];
};

/* Stands for (X / ZZ, Y / ZZZ), where ZZ^3 = ZZZ^2. The cheapest form to add to. */
struct xyzz {
	struct affine top;
	uint32_t zz[WORDS], zzz[WORDS];
	uint32_t steps; /* Each addition and doubling counts itself, so a skipped one shows. */
};

/* Stands for (X / Z^2, Y / Z^3). The cheapest form to double. */
struct jacobian {
	struct affine top;
	uint32_t z[WORDS];
	bool infinite;
};

/* x^3 + 7. */
void etch_curve_y_squared(uint32_t out[WORDS], const uint32_t x[WORDS]);
bool etch_affine_on_curve(const struct affine *point);
void etch_affine_store(uint8_t out[64], const struct affine *point);

/* (x z^2, y z^3), for a public point. */
void etch_affine_scale(struct affine *out, const struct affine *point, const uint32_t z[WORDS]);

/*
 * For secrets, in constant time. Adding a point to itself or to its negative gives ZZ = 0, which
 * every later step keeps, and which etch_xyzz_to_affine turns into (0, 0): off the curve.
 */
void etch_xyzz_from_affine(struct xyzz *out, const struct affine *point, const uint32_t z[WORDS]);
void etch_xyzz_add(struct xyzz *sum, const struct affine *point);
void etch_xyzz_double(struct xyzz *point);
void etch_xyzz_to_affine(struct affine *out, const struct xyzz *point);

/*
 * For public points, right in every case. Unless they are NULL, @p z_ratio gets what Z was
 * multiplied by, and the point is first scaled by @p z.
 */
void etch_jacobian_add(struct jacobian *sum, uint32_t *z_ratio, const struct affine *point,
		       const uint32_t *z);
void etch_jacobian_double(struct jacobian *point);
void etch_jacobian_to_affine(struct affine *out, const struct jacobian *point);

#endif
