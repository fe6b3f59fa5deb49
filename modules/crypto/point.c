#include "point.h"

#include "tables.h"

void etch_curve_y_squared(uint32_t out[WORDS], const uint32_t x[WORDS])
{
	static const uint32_t seven[WORDS] = {7};

	etch_field_square(out, x);
	etch_field_mul(out, out, x);
	etch_field_add(out, out, seven);
}

bool etch_affine_on_curve(const struct affine *point)
{
	uint32_t left[WORDS];
	uint32_t right[WORDS];

	etch_field_square(left, point->y);
	etch_curve_y_squared(right, point->x);
	return etch_field_equal(left, right);
}

void etch_affine_store(uint8_t out[64], const struct affine *point)
{
	etch_words_store(out, point->x);
	etch_words_store(&out[32], point->y);
}

void etch_affine_scale(struct affine *out, const struct affine *point, const uint32_t z[WORDS])
{
	uint32_t power[WORDS];

	etch_field_square(power, z);
	etch_field_mul(out->x, point->x, power);
	etch_field_mul(power, power, z);
	etch_field_mul(out->y, point->y, power);
}

static void scale_and_normalize(struct affine *out, const struct affine *point,
				const uint32_t z[WORDS])
{
	etch_affine_scale(out, point, z);
	etch_field_normalize(out->x);
	etch_field_normalize(out->y);
}

/* The line from a sum to the point being added, over the sum's denominators. */
struct chord {
	uint32_t run[WORDS], rise[WORDS];
	uint32_t run2[WORDS], run3[WORDS];
};

INLINE void draw_chord(struct chord *out, const struct affine *top, const uint32_t zz[WORDS],
		       const uint32_t zzz[WORDS], const struct affine *point)
{
	etch_field_mul(out->run, point->x, zz);
	etch_field_sub(out->run, out->run, top->x);
	etch_field_mul(out->rise, point->y, zzz);
	etch_field_sub(out->rise, out->rise, top->y);
}

/* Moves X and Y to the sum, for a Z multiplied by the run. Fills run2 and run3; spoils run. */
static void follow_chord(struct affine *top, struct chord *chord)
{
	uint32_t *v = chord->run;

	etch_field_square(chord->run2, chord->run);
	etch_field_mul(chord->run3, chord->run2, chord->run);
	etch_field_mul(v, top->x, chord->run2);
	etch_field_square(top->x, chord->rise);
	etch_field_sub(top->x, top->x, chord->run3);
	etch_field_sub(top->x, top->x, v);
	etch_field_sub(top->x, top->x, v);
	etch_field_sub(v, v, top->x);
	etch_field_mul(v, v, chord->rise);
	etch_field_mul(top->y, top->y, chord->run3);
	etch_field_sub(top->y, v, top->y);
}

/* Moves X and Y to the double, for a Z multiplied by the old Y. No point has Y = 0. */
static void follow_tangent(struct affine *top)
{
	uint32_t slope[WORDS];
	uint32_t v[WORDS];

	etch_field_square(slope, top->x);
	etch_field_half(v, slope);
	etch_field_add(slope, slope, v);
	etch_field_square(top->y, top->y);
	etch_field_mul(v, top->x, top->y);
	etch_field_square(top->x, slope);
	etch_field_sub(top->x, top->x, v);
	etch_field_sub(top->x, top->x, v);
	etch_field_sub(v, v, top->x);
	etch_field_mul(v, v, slope);
	etch_field_square(top->y, top->y);
	etch_field_sub(top->y, v, top->y);
}

void etch_xyzz_from_affine(struct xyzz *out, const struct affine *point, const uint32_t z[WORDS])
{
	etch_affine_scale(&out->top, point, z);
	etch_field_square(out->zz, z);
	etch_field_mul(out->zzz, out->zz, z);
	out->steps = 0;
}

void etch_xyzz_add(struct xyzz *sum, const struct affine *point)
{
	struct chord chord;

	draw_chord(&chord, &sum->top, sum->zz, sum->zzz, point);
	follow_chord(&sum->top, &chord);
	etch_field_mul(sum->zz, sum->zz, chord.run2);
	etch_field_mul(sum->zzz, sum->zzz, chord.run3);
	sum->steps++;
}

void etch_xyzz_double(struct xyzz *point)
{
	uint32_t power[WORDS];

	etch_field_square(power, point->top.y);
	etch_field_mul(point->zz, point->zz, power);
	etch_field_mul(power, power, point->top.y);
	etch_field_mul(point->zzz, point->zzz, power);
	follow_tangent(&point->top);
	point->steps++;
}

bool etch_xyzz_to_affine(struct affine *out, const struct xyzz *point)
{
	uint32_t inverse_z[WORDS];

	etch_field_invert(inverse_z, point->zzz);
	etch_field_mul(inverse_z, inverse_z, point->zz);
	scale_and_normalize(out, &point->top, inverse_z);
	return !etch_field_zero(inverse_z);
}

/* The low word alone nearly always tells a public number from 0 and p. */
INLINE bool public_zero(const uint32_t a[WORDS])
{
	return (a[0] == 0 || a[0] == etch_curve_p[0]) && etch_field_zero(a);
}

void etch_jacobian_add(struct jacobian *sum, uint32_t *z_ratio, const struct affine *point)
{
	struct chord chord;

	if (sum->infinite) {
		*sum = (struct jacobian){.top = *point, .z = {1}};
		return;
	}
	etch_field_square(chord.run2, sum->z);
	etch_field_mul(chord.run3, chord.run2, sum->z);
	draw_chord(&chord, &sum->top, chord.run2, chord.run3, point);
	if (public_zero(chord.run)) {
		sum->infinite = !public_zero(chord.rise);
		etch_jacobian_double(sum);
		return;
	}
	if (z_ratio != NULL) {
		words_copy(z_ratio, chord.run);
	}
	etch_field_mul(sum->z, sum->z, chord.run);
	follow_chord(&sum->top, &chord);
}

void etch_jacobian_double(struct jacobian *point)
{
	if (!point->infinite) {
		etch_field_mul(point->z, point->z, point->top.y);
		follow_tangent(&point->top);
	}
}

void etch_jacobian_to_affine(struct affine *out, const struct jacobian *point)
{
	uint32_t inverse_z[WORDS];

	etch_field_invert(inverse_z, point->z);
	scale_and_normalize(out, &point->top, inverse_z);
}
