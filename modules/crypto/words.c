#include "words.h"

#include "bytes.h"

void etch_words_load(uint32_t out[WORDS], const uint8_t big_endian[32])
{
	for (size_t i = 0; i < WORDS; i++) {
		out[i] = load_be32(&big_endian[4 * (WORDS - 1 - i)]);
	}
}

void etch_words_store(uint8_t big_endian[32], const uint32_t a[WORDS])
{
	for (size_t i = 0; i < WORDS; i++) {
		store_be32(&big_endian[4 * (WORDS - 1 - i)], a[i]);
	}
}

uint32_t etch_words_add(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	uint64_t sum = 0;

	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		sum = (sum >> 32) + a[i] + b[i];
		out[i] = (uint32_t)sum;
	}
	return (uint32_t)(sum >> 32);
}

uint32_t etch_words_sub(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	int64_t difference = 0;

	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		difference = (difference >> 32) + a[i] - b[i];
		out[i] = (uint32_t)difference;
	}
	return (uint32_t)(difference >> 32) & 1;
}

uint32_t etch_words_less(const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	uint32_t difference[WORDS];

	return etch_words_sub(difference, a, b);
}

bool etch_words_zero(const uint32_t a[WORDS])
{
	uint32_t bits = 0;

	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		bits |= a[i];
	}
	return opaque(~bits & (bits - 1)) >> 31;
}

bool etch_words_equal(const uint32_t a[WORDS], const uint32_t b[WORDS])
{
	uint32_t difference[WORDS];

	etch_words_sub(difference, a, b);
	return etch_words_zero(difference);
}

void etch_words_copy_if(uint32_t out[WORDS], const uint32_t a[WORDS], uint32_t bit)
{
	uint32_t mask = mask_of(bit);

	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		out[i] ^= (out[i] ^ a[i]) & mask;
	}
}

void etch_words_half(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t modulus[WORDS])
{
	uint32_t odd = mask_of(a[0] & 1);
	uint64_t sum = (uint64_t)a[0] + (modulus[0] & odd);

	for (size_t i = 1; i <= WORDS; i++) {
		uint32_t lower = (uint32_t)sum;

		sum >>= 32;
		if (i < WORDS) {
			sum += (uint64_t)a[i] + (modulus[i] & odd);
		}
		out[i - 1] = lower >> 1 | (uint32_t)sum << 31;
	}
}

#if !KERNEL_THUMB2
void etch_words_reduce(uint32_t a[WORDS], uint32_t carry, const uint32_t modulus[WORDS])
{
	uint32_t difference[WORDS];
	uint32_t borrow = etch_words_sub(difference, a, modulus);

	etch_words_copy_if(a, difference, carry | (borrow ^ 1));
}
#endif

void etch_words_multiply_add(uint32_t *sum, const uint32_t a[WORDS], const uint32_t *b, size_t size)
{
	for (size_t row = 0; row < size; row++) {
		words_multiply_add(&sum[row], a, WORDS, &b[row], 1);
	}
}
