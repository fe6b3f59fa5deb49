/* b Q is b0 Q + b1 lambda Q with 128-bit parts (GLV), each in windowed non-adjacent form. */
#include "combine.h"

#include "comb.h"
#include "scalar.h"
#include "tables.h"

#include <string.h>

#define WINDOW    5
#define MULTIPLES (1 << (WINDOW - 2))
#define DIGITS    129

/* Odd digits under 2^(WINDOW - 1) in size, at least WINDOW places apart. */
static void recode(int8_t digits[DIGITS], uint32_t part[WORDS])
{
	int sign = etch_scalar_fold(part) ? -1 : 1;
	uint32_t carry = 0;

	memset(digits, 0, DIGITS);
	for (size_t place = 0; place < DIGITS; place++) {
		if (words_bit(part, place) != carry) {
			const uint32_t *word = &part[place / 32];
			uint32_t bits = word[0] >> place % 32 | word[1] << 1 << (31 - place % 32);
			uint32_t window = bits % (1 << WINDOW) + carry;

			carry = window >> (WINDOW - 1);
			digits[place] = (int8_t)(sign * ((int)window - (int)(carry << WINDOW)));
			place += WINDOW - 1;
		}
	}
}

static OWN_FRAME void split(int8_t digits[2][DIGITS], const uint32_t scalar[WORDS])
{
	uint32_t part[WORDS] = {0};

	for (size_t i = 0; i < 2; i++) {
		/* The nearest whole number to scalar rounder / 2^384. */
		uint32_t product[2 * WORDS + WORDS / 2] = {0};
		uint32_t *quotient = &product[384 / 32];

		etch_words_multiply_add(product, scalar, etch_glv_rounders[i], WORDS);
		etch_words_add(quotient, quotient, (const uint32_t[WORDS]){quotient[-1] >> 31});
		etch_scalar_mul(quotient, quotient, etch_glv_basis[i]);
		etch_scalar_add(part, part, quotient);
	}

	uint32_t rest[WORDS];

	etch_scalar_mul(rest, part, etch_glv_lambda);
	etch_scalar_negate(rest, rest);
	etch_scalar_add(rest, rest, scalar);
	recode(digits[0], rest);
	recode(digits[1], part);
}

/*
 * Q, 3 Q, 5 Q and so on, over one shared Z. The formulas never use the curve's constant, so such
 * points add as if affine, on an isomorphic curve, and the result's Z is short by that factor.
 */
static OWN_FRAME void odd_multiples(struct affine out[MULTIPLES], uint32_t z[WORDS],
				    const struct affine *q)
{
	struct jacobian twice = {.top = *q, .z = {1}};
	struct jacobian sum = {.z = {1}};
	uint32_t ratios[MULTIPLES - 1][WORDS];

	etch_jacobian_double(&twice);
	etch_affine_scale(&sum.top, q, twice.z);
	out[0] = sum.top;
	for (size_t i = 1; i < MULTIPLES; i++) {
		etch_jacobian_add(&sum, ratios[i - 1], &twice.top);
		out[i] = sum.top;
	}
	etch_field_mul(z, sum.z, twice.z);
	for (size_t i = MULTIPLES - 1; i-- > 0;) {
		etch_affine_scale(&out[i], &out[i], ratios[i]);
		if (i > 0) {
			etch_field_mul(ratios[i - 1], ratios[i - 1], ratios[i]);
		}
	}
}

static OWN_FRAME void ladder(struct jacobian *out, const struct affine multiples[MULTIPLES],
			     const uint32_t scalar[WORDS])
{
	int8_t digits[2][DIGITS];

	split(digits, scalar);
	*out = (struct jacobian){.infinite = true};
	for (size_t place = DIGITS; place-- > 0;) {
		etch_jacobian_double(out);
		for (size_t part = 0; part < 2; part++) {
			int8_t digit = digits[part][place];

			if (digit == 0) {
				continue;
			}

			struct affine term = multiples[(digit < 0 ? -digit : digit) / 2];

			if (part == 1) {
				etch_field_mul(term.x, term.x, etch_glv_beta);
			}
			if (digit < 0) {
				etch_field_negate(term.y, term.y);
			}
			etch_jacobian_add(out, NULL, &term);
		}
	}
}

void etch_combine(struct jacobian *out, const uint32_t a[WORDS], const uint32_t b[WORDS],
		  const struct affine *q)
{
	struct affine multiples[MULTIPLES];
	uint32_t shared_z[WORDS];
	uint32_t scalar[WORDS];

	/* The comb's own doublings undo this. */
	words_copy(scalar, b);
	for (size_t i = 1; i < COMB_SPACING; i++) {
		etch_words_half(scalar, scalar, etch_curve_n);
	}
	odd_multiples(multiples, shared_z, q);
	ladder(out, multiples, scalar);
	etch_field_mul(out->z, out->z, shared_z);
	etch_comb_public(out, a);
}
