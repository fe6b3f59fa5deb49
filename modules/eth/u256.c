#include <etch/u256.h>

#include <etch/big_endian.h>

#include <string.h>

#define WORDS 8

/* Word 0 is the least significant. */
#define WORD(value, index) (&(value)->bytes[4 * (WORDS - 1 - (index))])

void etch_u256_set(struct etch_u256 *out, uint64_t value)
{
	*out = (struct etch_u256){{0}};
	etch_put_be64(WORD(out, 1), value);
}

void etch_u256_set_signed(struct etch_u256 *out, int64_t value)
{
	memset(out, value < 0 ? 0xff : 0, sizeof(*out));
	etch_put_be64(WORD(out, 1), (uint64_t)value);
}

bool etch_u256_is_zero(const struct etch_u256 *value)
{
	for (int i = 0; i < WORDS; i++) {
		if (etch_get_be32(WORD(value, i)) != 0) {
			return false;
		}
	}
	return true;
}

int etch_u256_compare(const struct etch_u256 *a, const struct etch_u256 *b)
{
	for (int i = WORDS - 1; i >= 0; i--) {
		uint32_t left = etch_get_be32(WORD(a, i));
		uint32_t right = etch_get_be32(WORD(b, i));

		if (left != right) {
			return left < right ? -1 : 1;
		}
	}
	return 0;
}

/* Adds b, or with @p invert all ones its complement and 1. Returns the carry. */
static uint32_t add(struct etch_u256 *out, const struct etch_u256 *a, const struct etch_u256 *b,
		    uint32_t invert)
{
	uint64_t carry = invert & 1;

	for (int i = 0; i < WORDS; i++) {
		carry += (uint64_t)etch_get_be32(WORD(a, i)) + (etch_get_be32(WORD(b, i)) ^ invert);
		etch_put_be32(WORD(out, i), (uint32_t)carry);
		carry >>= 32;
	}
	return (uint32_t)carry;
}

bool etch_u256_add(struct etch_u256 *out, const struct etch_u256 *a, const struct etch_u256 *b)
{
	return add(out, a, b, 0) == 0;
}

bool etch_u256_subtract(struct etch_u256 *out, const struct etch_u256 *a, const struct etch_u256 *b)
{
	return add(out, a, b, UINT32_MAX) == 1;
}

bool etch_u256_multiply(struct etch_u256 *out, const struct etch_u256 *a, uint64_t factor)
{
	uint64_t carry = 0;

	for (int i = 0; i < WORDS; i++) {
		uint64_t word = etch_get_be32(WORD(a, i));
		/* Neither sum overflows: (2^32 - 1)^2 + 2 (2^32 - 1) is 2^64 - 1. */
		uint64_t low = word * (uint32_t)factor + (uint32_t)carry;

		carry = word * (factor >> 32) + (carry >> 32) + (low >> 32);
		etch_put_be32(WORD(out, i), (uint32_t)low);
	}
	return carry == 0;
}

/* Divides remainder * 2^32 + word. The remainder starts and ends below the divisor. */
static uint32_t divide_word(uint64_t *remainder, uint32_t word, uint64_t divisor)
{
	if (*remainder >> 32 == 0) {
		uint64_t dividend = *remainder << 32 | word;
		uint32_t quotient = dividend < divisor ? 0 : (uint32_t)(dividend / divisor);

		*remainder = dividend - quotient * divisor;
		return quotient;
	}
	for (int bit = 0; bit < 32; bit++) {
		bool overflow = *remainder >> 63 != 0;

		*remainder = *remainder << 1 | word >> 31;
		word <<= 1;
		if (overflow || *remainder >= divisor) {
			*remainder -= divisor;
			word |= 1;
		}
	}
	return word;
}

uint64_t etch_u256_divide(struct etch_u256 *out, const struct etch_u256 *a, uint64_t divisor)
{
	uint64_t remainder = 0;

	for (int i = WORDS - 1; i >= 0; i--) {
		etch_put_be32(WORD(out, i),
			      divide_word(&remainder, etch_get_be32(WORD(a, i)), divisor));
	}
	return remainder;
}
