#include "field.h"

#include "inverse.h"
#include "tables.h"

#if !KERNEL_FIELD
INLINE void step(uint32_t *word, uint32_t *carry, uint32_t a, int sign)
{
	if (sign > 0) {
		add_step(word, carry, a);
	} else {
		subtract_step(word, carry, a);
	}
}

/* Adds sign (2^32 + 977) if @p bit is 1, and returns the carry or borrow. */
INLINE uint32_t fold_bit(uint32_t a[WORDS], size_t size, uint32_t bit, int sign)
{
	uint32_t carry = 0;

	step(&a[0], &carry, FIELD_FOLD & mask_of(bit), sign);
	carry += bit;
	UNROLLED
	for (size_t i = 1; i < size; i++) {
		uint32_t next = 0;

		step(&a[i], &next, carry, sign);
		carry = next;
	}
	return carry;
}

/* What wraps round twice is within 2^33 of the edge, so the second fold ends in two words. */
INLINE void linear(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS], int sign)
{
	uint32_t sum[WORDS];
	uint32_t carry = 0;

	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		sum[i] = a[i];
		step(&sum[i], &carry, b[i], sign);
	}
	fold_bit(sum, 2, fold_bit(sum, WORDS, carry, sign), sign);
	words_take(out, sum, WORDS);
}

void etch_field_add(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	linear(out, a, b, 1);
}

void etch_field_sub(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	linear(out, a, b, -1);
}

/* Adds high (2^32 + 977), where high has @p size words. Returns the carry, which is small. */
INLINE uint32_t fold(uint32_t low[WORDS], const uint32_t *high, size_t size)
{
	uint32_t carry = 0;

	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		uint32_t more = 0;

		if (i < size) {
			multiply_step(&low[i], &carry, high[i], FIELD_FOLD);
		} else {
			add_step(&low[i], &carry, 0);
		}
		if (i > 0 && i <= size) {
			add_step(&low[i], &more, high[i - 1]);
		}
		carry += more;
	}
	return carry;
}

/* The excess is under 2^33, then at most 1; what wraps a third time is under 2^66. */
INLINE void reduce(uint32_t out[WORDS], uint32_t product[2 * WORDS])
{
	uint32_t excess[2] = {fold(product, &product[WORDS], WORDS), 0};

	add_step(&excess[0], &excess[1], product[2 * WORDS - 1]);
	fold_bit(product, 3, fold(product, excess, 2), 1);
	words_take(out, product, WORDS);
}

void etch_field_mul(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	uint32_t product[2 * WORDS];

	words_set(product, 0);
	words_multiply_add(product, a, WORDS, b, WORDS);
	reduce(out, product);
}

/* Twice the products of different words, plus each word's square. */
void etch_field_square(uint32_t out[WORDS], const uint32_t a[WORDS])
{
	uint32_t product[2 * WORDS] = {0};
	uint32_t carry = 0;
	uint32_t shifted = 0;

	UNROLLED
	for (size_t row = 1; row < WORDS; row++) {
		UNROLLED
		for (size_t i = 0; i < row; i++) {
			multiply_step(&product[row + i], &product[2 * row], a[i], a[row]);
		}
	}
	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		uint32_t *pair = &product[2 * i];
		uint32_t low = pair[0] << 1 | shifted;
		uint32_t high = pair[1] << 1 | pair[0] >> 31;

		shifted = pair[1] >> 31;
		multiply_step(&low, &carry, a[i], a[i]);
		pair[0] = low;
		pair[1] = high + carry;
		carry = (uint32_t)(((uint64_t)high + carry) >> 32);
	}
	reduce(out, product);
}
#elif KERNEL_THUMB1
void etch_field_square(uint32_t out[WORDS], const uint32_t a[WORDS])
{
	etch_field_mul(out, a, a);
}
#endif

#if !KERNEL_MORE_SUMS
void etch_field_sub_twice(uint32_t a[WORDS], uint32_t b[WORDS], const uint32_t *c)
{
	if (c != NULL) {
		etch_field_sub(a, a, c);
	}
	etch_field_sub(a, a, b);
	etch_field_sub(a, a, b);
	etch_field_sub(b, b, a);
}
#endif

#if !KERNEL_THUMB2
void etch_field_half(uint32_t out[WORDS], const uint32_t a[WORDS])
{
	etch_words_half(out, a, etch_curve_p);
}
#endif

void etch_field_negate(uint32_t out[WORDS], const uint32_t a[WORDS])
{
	etch_field_sub(out, etch_curve_p, a);
}

void etch_field_normalize(uint32_t a[WORDS])
{
	etch_words_reduce(a, 0, etch_curve_p);
}

bool etch_field_zero(const uint32_t a[WORDS])
{
	uint32_t reduced[WORDS];

	words_copy(reduced, a);
	etch_field_normalize(reduced);
	return etch_words_zero(reduced);
}

bool etch_field_equal(const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	uint32_t difference[WORDS];

	etch_field_sub(difference, a, b);
	return etch_field_zero(difference);
}

void etch_field_invert(uint32_t out[WORDS], const uint32_t a[WORDS])
{
	words_copy(out, a);
	etch_field_normalize(out);
	etch_inverse(out, out, etch_curve_p, etch_curve_p_complement);
}

/* out = a^(2^count) b: in the exponent, appends b's bits to a's. @p out is not @p b. */
static void append(uint32_t out[WORDS], const uint32_t a[WORDS], size_t count,
		   const uint32_t b[WORDS])
{
	etch_field_square_public(out, a);
	while (--count > 0) {
		etch_field_square_public(out, out);
	}
	etch_field_mul_public(out, out, b);
}

/* Raises to (p + 1) / 4, which in binary is 223 ones, 0, 22 ones, 0000, 11 and 00. */
void etch_field_root(uint32_t out[WORDS], const uint32_t a[WORDS])
{
	uint32_t ones2[WORDS];
	uint32_t ones22[WORDS];
	uint32_t ones44[WORDS];
	uint32_t x[WORDS];
	uint32_t y[WORDS];

	append(ones2, a, 1, a);
	append(x, ones2, 2, ones2);
	append(x, x, 1, a);
	append(y, x, 5, x);
	append(y, y, 1, a);
	append(ones22, y, 11, y);
	append(ones44, ones22, 22, ones22);
	append(x, ones44, 44, ones44);
	append(y, x, 88, x);
	append(y, y, 44, ones44);
	append(y, y, 2, ones2);
	append(y, y, 1, a);
	append(y, y, 1 + 22, ones22);
	append(y, y, 4 + 2, ones2);
	etch_field_square_public(y, y);
	etch_field_square_public(out, y);
}
