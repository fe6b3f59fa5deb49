#include "scalar.h"

#include "inverse.h"
#include "tables.h"

/* 2^256 - n has 129 bits. */
#define COMPLEMENT_WORDS 5

bool etch_scalar_load(uint32_t out[WORDS], const uint8_t big_endian[32])
{
	etch_words_load(out, big_endian);

	uint32_t valid = etch_words_less(out, etch_curve_n) & !etch_words_zero(out);

	etch_words_reduce(out, 0, etch_curve_n);
	return valid;
}

void etch_scalar_mul(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	uint32_t product[2 * WORDS] = {0};
	uint32_t high[WORDS];

	etch_words_multiply_add(product, a, b, WORDS);

	/* Each fold trades 2^256 for 2^256 - n: to 386 bits, to 260, then to under 2 n. */
	words_copy(high, &product[WORDS]);
	etch_words_multiply_add(product, high, etch_curve_n_complement, COMPLEMENT_WORDS);
	words_copy(high, &product[WORDS]);
	etch_words_multiply_add(product, etch_curve_n_complement, high, COMPLEMENT_WORDS);
	high[0] = product[WORDS];
	etch_words_multiply_add(product, etch_curve_n_complement, high, 1);
	etch_words_reduce(product, product[WORDS], etch_curve_n);
	words_copy(out, product);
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
