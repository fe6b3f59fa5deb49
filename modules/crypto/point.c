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

/* The formulas serve both kinds of number. Where the operations are the same, one copy can. */
enum kind {
	SECRET,
	PUBLIC,
};

#if KERNEL_M3 || !defined(CONFIG_ETCH_CRYPTO_SMALL)
#define FORMULA INLINE
#else
#define FORMULA static
#endif

#define FIELD(kind, operation)                                                                     \
	((kind) == PUBLIC ? etch_field_##operation##_public : etch_field_##operation)

void etch_affine_scale(struct affine *out, const struct affine *point, const uint32_t z[WORDS])
{
	uint32_t power[WORDS];

	etch_field_square_public(power, z);
	etch_field_mul_public(out->x, point->x, power);
	etch_field_mul_public(power, power, z);
	etch_field_mul_public(out->y, point->y, power);
}

static void normalize(struct affine *point)
{
	etch_field_normalize(point->x);
	etch_field_normalize(point->y);
}

/* The line from a sum to the point being added, over the sum's denominators. */
struct chord {
	uint32_t run[WORDS], rise[WORDS];
	uint32_t run2[WORDS], run3[WORDS];
};

/* On most cores FIELD's two choices are one function. NOLINTBEGIN(bugprone-branch-clone) */
INLINE void draw_chord(enum kind kind, struct chord *out, const struct affine *top,
		       const uint32_t zz[WORDS], const uint32_t zzz[WORDS],
		       const struct affine *point)
{
	FIELD(kind, mul)(out->run, point->x, zz);
	FIELD(kind, sub)(out->run, out->run, top->x);
	FIELD(kind, mul)(out->rise, point->y, zzz);
	FIELD(kind, sub)(out->rise, out->rise, top->y);
}

/* Moves X and Y to the sum, for a Z multiplied by the run. Fills run2 and run3; spoils run. */
FORMULA void follow_chord(enum kind kind, struct affine *top, struct chord *chord)
{
	uint32_t *v = chord->run;

	FIELD(kind, square)(chord->run2, chord->run);
	FIELD(kind, mul)(chord->run3, chord->run2, chord->run);
	FIELD(kind, mul)(v, top->x, chord->run2);
	FIELD(kind, square)(top->x, chord->rise);
	FIELD(kind, sub_twice)(top->x, v, chord->run3);
	FIELD(kind, mul)(v, v, chord->rise);
	FIELD(kind, mul)(top->y, top->y, chord->run3);
	FIELD(kind, sub)(top->y, v, top->y);
}

/* Moves X and Y to the double, for a Z multiplied by the old Y. No point has Y = 0. */
FORMULA void follow_tangent(enum kind kind, struct affine *top, const uint32_t yy[WORDS])
{
	uint32_t slope[WORDS];
	uint32_t v[WORDS];

	FIELD(kind, square)(slope, top->x);
	etch_field_half(v, slope);
	FIELD(kind, add)(slope, slope, v);
	FIELD(kind, mul)(v, top->x, yy);
	FIELD(kind, square)(top->x, slope);
	FIELD(kind, sub_twice)(top->x, v, NULL);
	FIELD(kind, mul)(v, v, slope);
	FIELD(kind, square)(top->y, yy);
	FIELD(kind, sub)(top->y, v, top->y);
}
/* NOLINTEND(bugprone-branch-clone) */

void etch_xyzz_from_affine(struct xyzz *out, const struct affine *point, const uint32_t z[WORDS])
{
	etch_field_square(out->zz, z);
	etch_field_mul(out->zzz, out->zz, z);
	etch_field_mul(out->top.x, point->x, out->zz);
	etch_field_mul(out->top.y, point->y, out->zzz);
	out->steps = 0;
}

void etch_xyzz_add(struct xyzz *sum, const struct affine *point)
{
	struct chord chord;

	draw_chord(SECRET, &chord, &sum->top, sum->zz, sum->zzz, point);
	follow_chord(SECRET, &sum->top, &chord);
	etch_field_mul(sum->zz, sum->zz, chord.run2);
	etch_field_mul(sum->zzz, sum->zzz, chord.run3);
	sum->steps++;
}

void etch_xyzz_double(struct xyzz *point)
{
	uint32_t *y = point->top.y;

	etch_field_mul(point->zzz, point->zzz, y);
	etch_field_square(y, y);
	etch_field_mul(point->zz, point->zz, y);
	etch_field_mul(point->zzz, point->zzz, y);
	follow_tangent(SECRET, &point->top, y);
	point->steps++;
}

void etch_xyzz_to_affine(struct affine *out, const struct xyzz *point)
{
	etch_field_invert(out->y, point->zzz);
	etch_field_mul(out->x, out->y, point->zz);
	etch_field_square(out->x, out->x);
	etch_field_mul(out->x, out->x, point->top.x);
	etch_field_mul(out->y, out->y, point->top.y);
	normalize(out);
}

/* The low word alone nearly always tells a public number from 0 and p. */
INLINE bool public_zero(const uint32_t a[WORDS])
{
	return (a[0] == 0 || a[0] == etch_curve_p[0]) && etch_field_zero(a);
}

void etch_jacobian_add(struct jacobian *sum, uint32_t *z_ratio, const struct affine *point,
		       const uint32_t *z)
{
	struct chord chord;
	const uint32_t *whole_z = sum->z;

	if (sum->infinite) {
		sum->top = *point;
		words_set(sum->z, 1);
		sum->infinite = false;
		if (z != NULL) {
			etch_affine_scale(&sum->top, point, z);
		}
		return;
	}
	if (z != NULL) {
		etch_field_mul_public(chord.run3, sum->z, z);
		whole_z = chord.run3;
	}
	etch_field_square_public(chord.run2, whole_z);
	etch_field_mul_public(chord.run3, chord.run2, whole_z);
	draw_chord(PUBLIC, &chord, &sum->top, chord.run2, chord.run3, point);
	if (public_zero(chord.run)) {
		sum->infinite = !public_zero(chord.rise);
		etch_jacobian_double(sum);
		return;
	}
	if (z_ratio != NULL) {
		words_copy(z_ratio, chord.run);
	}
	etch_field_mul_public(sum->z, sum->z, chord.run);
	follow_chord(PUBLIC, &sum->top, &chord);
}

void etch_jacobian_double(struct jacobian *point)
{
	uint32_t *y = point->top.y;

	if (!point->infinite) {
		etch_field_mul_public(point->z, point->z, y);
		etch_field_square_public(y, y);
		follow_tangent(PUBLIC, &point->top, y);
	}
}

void etch_jacobian_to_affine(struct affine *out, const struct jacobian *point)
{
	uint32_t inverse_z[WORDS];

	etch_field_invert(inverse_z, point->z);
	etch_affine_scale(out, &point->top, inverse_z);
	normalize(out);
}
