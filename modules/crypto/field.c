#include "field.h"

#include "inverse.h"
#include "tables.h"

#if !KERNEL_THUMB2
/* Adds sign (2^32 + 977) if @p bit is 1, and returns the carry or borrow. */
INLINE uint32_t fold_bit(uint32_t a[WORDS], size_t size, uint32_t bit, int sign)
{
	uint32_t mask = mask_of(bit);
	int64_t sum = 0;

	UNROLLED
	for (size_t i = 0; i < size; i++) {
		int64_t term = (i == 0 ? FIELD_FOLD : i == 1) & mask;

		sum = (sum >> 32) + a[i] + (sign > 0 ? term : -term);
		a[i] = (uint32_t)sum;
	}
	return (uint32_t)(sum >> 32) & 1;
}

/* What wraps round twice is within 2^33 of the edge, so the second fold ends in two words. */
void etch_field_add(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	fold_bit(out, 2, fold_bit(out, WORDS, etch_words_add(out, a, b), 1), 1);
}

void etch_field_sub(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	fold_bit(out, 2, fold_bit(out, WORDS, etch_words_sub(out, a, b), -1), -1);
}

void etch_field_half(uint32_t out[WORDS], const uint32_t a[WORDS])
{
	etch_words_half(out, a, etch_curve_p);
}
#endif

#if !KERNEL_UMAAL && !KERNEL_M3
/* out = low + high (2^32 + 977), where high has @p size words. Returns what passes 2^256. */
INLINE uint64_t fold(uint32_t out[WORDS], const uint32_t low[WORDS], const uint32_t *high,
		     size_t size)
{
	uint32_t carry = 0;
	uint64_t sum = 0;

	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		uint32_t word = low[i];

		if (i < size) {
			multiply_step(&word, &carry, high[i], FIELD_FOLD);
		}
		sum += (uint64_t)word + (i > 0 && i <= size ? high[i - 1] : 0) +
		       (i == size ? carry : 0);
		out[i] = (uint32_t)sum;
		sum >>= 32;
	}
	return size == WORDS ? sum + carry + high[WORDS - 1] : sum;
}

void etch_field_mul(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	uint32_t product[2 * WORDS] = {0};

	etch_words_multiply_add(product, a, b, WORDS);

	/* The excess is under 2^33, then at most 1; what wraps a third time is under 2^66. */
	uint64_t excess = fold(out, product, &product[WORDS], WORDS);
	uint32_t high[2] = {(uint32_t)excess, (uint32_t)(excess >> 32)};

	high[0] = (uint32_t)fold(out, out, high, 2);
	fold(out, out, high, 1);
}

void etch_field_square(uint32_t out[WORDS], const uint32_t a[WORDS])
{
	etch_field_mul(out, a, a);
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
	etch_field_square(out, a);
	while (--count > 0) {
		etch_field_square(out, out);
	}
	etch_field_mul(out, out, b);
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
	etch_field_square(y, y);
	etch_field_square(out, y);
}
