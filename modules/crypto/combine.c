/*
 * Each multiple b Q is b0 Q + b1 lambda Q with 128-bit parts (GLV), in windowed non-adjacent form.
 * The four parts share their doublings.
 */
#include "combine.h"

#include "scalar.h"
#include "tables.h"

#define WINDOW    5
#define MULTIPLES (1 << (WINDOW - 2))
#define PLACES    129

/* At each place, a digit for each part: Q's, lambda Q's, G's and lambda G's. */
union place {
	int8_t digits[4];
	uint32_t any;
};

/* Odd digits under 2^(window - 1) in size, at least that window apart. Uses up the number. */
static void recode(union place places[PLACES], size_t part, uint32_t number[WORDS],
		   unsigned int window)
{
	int sign = etch_scalar_fold(number) ? -1 : 1;
	uint32_t carry = 0;

	for (size_t place = 0; place < PLACES;) {
		const uint32_t *word = &number[place / 32];
		uint32_t bits = (word[0] >> place % 32 | word[1] << 1 << (31 - place % 32)) + carry;

		if (bits % 2 == 0) {
			place += bits == 0 ? 32 : (size_t)__builtin_ctz(bits);
			continue;
		}
		bits %= 1U << window;
		carry = bits >> (window - 1);
		places[place].digits[part] = (int8_t)(sign * ((int)bits - (int)(carry << window)));
		place += window;
	}
}

static OWN_FRAME void split(union place places[PLACES], size_t first_part,
			    const uint32_t scalar[WORDS], unsigned int window)
{
	static const uint32_t bits[2][WORDS] = {{0}, {1}};
	uint32_t part[WORDS];

	words_set(part, 0);
	for (size_t i = 0; i < 2; i++) {
		/* The nearest whole number to scalar rounder / 2^384. */
		uint32_t product[2 * WORDS + WORDS / 2];
		uint32_t *quotient = &product[384 / 32];

		words_set(product, 0);
		words_set(quotient, 0);
		etch_words_multiply_add(product, scalar, etch_glv_rounders[i], WORDS);
		etch_words_add(quotient, quotient, bits[quotient[-1] >> 31]);
		etch_scalar_mul(quotient, quotient, etch_glv_basis[i]);
		etch_scalar_add(part, part, quotient);
	}

	uint32_t rest[WORDS];

	etch_scalar_mul(rest, part, etch_glv_lambda);
	etch_scalar_negate(rest, rest);
	etch_scalar_add(rest, rest, scalar);
	recode(places, first_part, rest, window);
	recode(places, first_part + 1, part, window);
}

/*
 * Q, 3 Q, 5 Q and so on, over one shared Z. The formulas never use the curve's constant, so such
 * points add as if affine, on an isomorphic curve, and the result's Z is short by that factor.
 */
static OWN_FRAME void odd_multiples(struct affine out[MULTIPLES], uint32_t z[WORDS],
				    const struct affine *q)
{
	struct jacobian twice;
	struct jacobian sum;
	uint32_t ratios[MULTIPLES - 1][WORDS];

	twice.infinite = true;
	etch_jacobian_add(&twice, NULL, q, NULL);
	sum = twice;
	etch_jacobian_double(&twice);
	etch_affine_scale(&sum.top, q, twice.z);
	out[0] = sum.top;
	for (size_t i = 1; i < MULTIPLES; i++) {
		etch_jacobian_add(&sum, ratios[i - 1], &twice.top, NULL);
		out[i] = sum.top;
	}
	etch_field_mul_public(z, sum.z, twice.z);
	for (size_t i = MULTIPLES - 1; i-- > 0;) {
		etch_affine_scale(&out[i], &out[i], ratios[i]);
		if (i > 0) {
			etch_field_mul_public(ratios[i - 1], ratios[i - 1], ratios[i]);
		}
	}
}

static OWN_FRAME void add_digit(struct jacobian *sum, const struct affine *multiples,
				const uint32_t *z, int digit, bool times_lambda)
{
	const struct affine *multiple = &multiples[(digit < 0 ? -digit : digit) / 2];
	struct affine term;

	if (times_lambda) {
		etch_field_mul_public(term.x, multiple->x, etch_glv_beta);
	} else {
		words_copy(term.x, multiple->x);
	}
	if (digit < 0) {
		etch_field_negate(term.y, multiple->y);
	} else {
		words_copy(term.y, multiple->y);
	}
	etch_jacobian_add(sum, NULL, &term, z);
}

/* G's multiples are truly affine, so they are scaled by @p z to join Q's. */
static OWN_FRAME void ladder(struct jacobian *out, const uint32_t a[WORDS], const uint32_t b[WORDS],
			     const struct affine of_q[MULTIPLES], const uint32_t z[WORDS])
{
	const struct affine *of_g = (const struct affine *)etch_odd_multiples;
	union place places[PLACES];

	for (size_t place = 0; place < PLACES; place++) {
		places[place].any = opaque(0);
	}
	split(places, 0, b, WINDOW);
	split(places, 2, a, G_WINDOW);
	words_set(out->z, 0);
	out->infinite = true;
	for (size_t place = PLACES; place-- > 0;) {
		etch_jacobian_double(out);
		for (size_t part = 0; part < 4 && places[place].any != 0; part++) {
			int8_t *digit = &places[place].digits[part];

			if (*digit != 0) {
				add_digit(out, part < 2 ? of_q : of_g, part < 2 ? NULL : z, *digit,
					  part % 2 == 1);
				*digit = 0;
			}
		}
	}
}

void etch_combine(struct jacobian *out, const uint32_t a[WORDS], const uint32_t b[WORDS],
		  const struct affine *q)
{
	struct affine multiples[MULTIPLES];
	uint32_t shared_z[WORDS];

	odd_multiples(multiples, shared_z, q);
	ladder(out, a, b, multiples, shared_z);
	etch_field_mul_public(out->z, out->z, shared_z);
}
