#include "scalar.h"

#include "inverse.h"
#include "tables.h"

/* 2^256 - n is 2^128 and a number of this many words. */
#define HALF (WORDS / 2)

bool etch_scalar_load(uint32_t out[WORDS], const uint8_t big_endian[32])
{
	etch_words_load(out, big_endian);

	uint32_t valid = etch_words_less(out, etch_curve_n) & !etch_words_zero(out);

	etch_words_reduce(out, 0, etch_curve_n);
	return valid;
}

/* Adds @p size words to @p sum, and carries up to its word @p end. Returns the last carry. */
INLINE uint32_t add_words(uint32_t *sum, size_t end, const uint32_t *a, size_t size)
{
	uint32_t carry = 0;

	UNROLLED
	for (size_t i = 0; i < end; i++) {
		add_step(&sum[i], &carry, i < size ? a[i] : 0);
	}
	return carry;
}

/* Adds high (2^256 - n) to the first @p size words of @p sum, which grows by HALF + 1 words. */
INLINE void fold(uint32_t *sum, const uint32_t *high, size_t size)
{
	words_multiply_add(sum, high, size, etch_curve_n_complement, HALF);
	sum[HALF + size] = add_words(&sum[HALF], size, high, size);
}

void etch_scalar_mul(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	uint32_t product[2 * WORDS];
	uint32_t high[WORDS];

	words_set(product, 0);
	words_multiply_add(product, a, WORDS, b, WORDS);

	/* Each fold trades 2^256 for 2^256 - n: to 386 bits, and then to 260. */
	words_take(high, &product[WORDS], WORDS);
	fold(product, high, WORDS);
	words_take(high, &product[WORDS], HALF + 1);
	words_take(&high[HALF + 1], &product[HALF + 1], HALF - 1);
	fold(product, high, HALF + 1);
	add_words(&product[HALF + 1], HALF, &high[HALF + 1], HALF - 1);

	/* Takes off n once more than the top word says, and puts it back if that was too much. */
	uint32_t times = product[WORDS] + 1;
	uint32_t carry = 0;

	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		if (i < HALF) {
			multiply_step(&product[i], &carry, etch_curve_n_complement[i], times);
		} else {
			add_step(&product[i], &carry, i == HALF ? times : 0);
		}
	}

	uint32_t too_much = opaque(carry - 1);

	carry = 0;
	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		add_step(&product[i], &carry, etch_curve_n[i] & too_much);
		out[i] = product[i];
	}
}

void etch_scalar_add(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	etch_words_reduce(out, etch_words_add(out, a, b), etch_curve_n);
}

void etch_scalar_negate(uint32_t out[WORDS], const uint32_t a[WORDS])
{
	etch_words_sub(out, etch_curve_n, a);
	etch_words_reduce(out, 0, etch_curve_n);
}

void etch_scalar_invert(uint32_t out[WORDS], const uint32_t a[WORDS])
{
	etch_inverse(out, a, etch_curve_n, etch_curve_n_complement);
}

uint32_t etch_scalar_fold(uint32_t a[WORDS])
{
	uint32_t negated[WORDS];

	etch_words_sub(negated, etch_curve_n, a);

	uint32_t high = etch_words_less(negated, a);

	etch_words_copy_if(a, negated, high);
	return high;
}
