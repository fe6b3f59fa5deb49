/* Unsigned numbers as 32-bit words, least significant first. All of it runs in constant time. */
#ifndef ETCH_CRYPTO_WORDS_H
#define ETCH_CRYPTO_WORDS_H

#include "secret.h"

#include <stdbool.h>
#include <stddef.h>

#define WORDS 8

/* (carry, word) = a b + word + carry, which cannot overflow. */
INLINE void multiply_step(uint32_t *word, uint32_t *carry, uint32_t a, uint32_t b)
{
#if KERNEL_UMAAL
	__asm__("umaal %0, %1, %2, %3" : "+r"(*word), "+r"(*carry) : "r"(a), "r"(b));
#elif KERNEL_M3
	uint32_t part;
	uint32_t high;

	__asm__("mul %[part], %[a0], %[b0]; mul %[high], %[a1], %[b1]\n"
		"adds %[word], %[part]; adc %[high], %[high], #0\n"
		"adds %[word], %[carry]; adc %[carry], %[high], #0\n"
		"mul %[part], %[a0], %[b1]; mul %[high], %[a1], %[b0]\n"
		"adds %[word], %[word], %[part], lsl #16; adc %[carry], %[carry], %[part], lsr "
		"#16\n"
		"adds %[word], %[word], %[high], lsl #16; adc %[carry], %[carry], %[high], lsr #16"
		: [word] "+&r"(*word), [carry] "+&r"(*carry), [part] "=&r"(part), [high] "=&r"(high)
		: [a0] "r"(a & 0xffff), [a1] "r"(a >> 16), [b0] "r"(b & 0xffff), [b1] "r"(b >> 16)
		: "cc");
#elif CPU_SHORT_MULTIPLY
	uint32_t low = (a & 0xffff) * (b & 0xffff) + (*word & 0xffff) + (*carry & 0xffff);
	uint32_t middle = (a >> 16) * (b & 0xffff) + (*word >> 16) + (low >> 16);
	uint32_t other = (a & 0xffff) * (b >> 16) + (*carry >> 16) + (middle & 0xffff);

	*word = (low & 0xffff) | other << 16;
	*carry = (a >> 16) * (b >> 16) + (middle >> 16) + (other >> 16);
#else
	uint64_t sum = (uint64_t)a * b + *word + *carry;

	*word = (uint32_t)sum;
	*carry = (uint32_t)(sum >> 32);
#endif
}

/* The same for a b of 1. */
INLINE void add_step(uint32_t *word, uint32_t *carry, uint32_t a)
{
#if KERNEL_UMAAL
	multiply_step(word, carry, a, 1);
#else
	uint64_t sum = (uint64_t)a + *word + *carry;

	*word = (uint32_t)sum;
	*carry = (uint32_t)(sum >> 32);
#endif
}

/* word -= a + borrow, where the borrow in and out is 1 or 0. */
INLINE void subtract_step(uint32_t *word, uint32_t *borrow, uint32_t a)
{
#if CPU_RV32
	/* Here a comparison is plain arithmetic. On Cortex-M it would be a condition. */
	uint32_t difference = *word - a;
	uint32_t next = (*word < a) | (difference < *borrow);

	*word = difference - *borrow;
	*borrow = next;
#else
	uint64_t difference = (uint64_t)*word - a - *borrow;

	*word = (uint32_t)difference;
	*borrow = (uint32_t)(difference >> 63);
#endif
}

/* Adds a b to the first @p width words of @p sum, which grows by @p rows and is not an input. */
INLINE void words_multiply_add(uint32_t *sum, const uint32_t *a, size_t width, const uint32_t *b,
			       size_t rows)
{
	ROWS_UNROLLED
	for (size_t row = 0; row < rows; row++) {
		uint32_t factor = b[row];
		uint32_t carry = 0;

		UNROLLED
		for (size_t i = 0; i < width; i++) {
			multiply_step(&sum[row + i], &carry, a[i], factor);
		}
		sum[row + width] = carry;
	}
}

/* Never a call of memcpy, which many libraries do by bytes. */
INLINE void words_take(uint32_t *out, const uint32_t *a, size_t size)
{
	UNROLLED
	for (size_t i = 0; i < size; i++) {
		out[i] = opaque(a[i]);
	}
}

INLINE void words_copy(uint32_t out[WORDS], const uint32_t a[WORDS])
{
#if CPU_RV32
	words_take(out, a, WORDS);
#else
	struct all {
		uint32_t words[WORDS];
	};

	*(struct all *)out = *(const struct all *)a;
#endif
}

/* Unlike an initialiser, this never becomes a call of memset, which many libraries do by bytes. */
INLINE void words_set(uint32_t out[WORDS], uint32_t small)
{
	uint32_t zero = CPU_RV32 ? 0 : opaque(0);

	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		out[i] = i == 0 ? small : zero;
	}
}

INLINE uint32_t words_bit(const uint32_t *a, size_t position)
{
	return a[position / 32] >> position % 32 & 1;
}

void etch_words_load(uint32_t out[WORDS], const uint8_t big_endian[32]);
void etch_words_store(uint8_t big_endian[32], const uint32_t a[WORDS]);

/* Outputs may be inputs, here and in field.h and scalar.h. These return the carry or borrow. */
uint32_t etch_words_add(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);
uint32_t etch_words_sub(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]);

/* 1 or 0. Making it a bool would cost a conditional instruction. */
uint32_t etch_words_less(const uint32_t a[WORDS], const uint32_t b[WORDS]);
bool etch_words_zero(const uint32_t a[WORDS]);
bool etch_words_equal(const uint32_t a[WORDS], const uint32_t b[WORDS]);

/* Copies if @p bit is 1, and not if it is 0. */
void etch_words_copy_if(uint32_t out[WORDS], const uint32_t a[WORDS], uint32_t bit);

/* a / 2 modulo an odd number. */
void etch_words_half(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t modulus[WORDS]);

/* Reduces carry 2^256 + a, which is under twice the modulus. */
void etch_words_reduce(uint32_t a[WORDS], uint32_t carry, const uint32_t modulus[WORDS]);

/* words_multiply_add for a width of WORDS, as a loop. */
void etch_words_multiply_add(uint32_t *sum, const uint32_t a[WORDS], const uint32_t *b,
			     size_t size);

#endif
