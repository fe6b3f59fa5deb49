/*
 * Hamburg's signed multi-comb. Bit i of the digits adds 2^i G / 2 if it is set and subtracts it if
 * not, so no entry is ever infinite. A block's entry sums COMB_TEETH such terms, COMB_SPACING bits
 * apart. The table has those whose top term is positive; the others are their negatives.
 */
#include "comb.h"

#include "scalar.h"
#include "tables.h"

#if !KERNEL_THUMB2
void etch_comb_scan(uint32_t out[WORDS], const uint32_t rows[COMB_ENTRIES][WORDS], uint32_t index)
{
	uint32_t found[WORDS] = {0};

	for (uint32_t row = 0; row < COMB_ENTRIES; row++) {
		uint32_t mask = mask_of(((row ^ index) - 1) >> 31);

		UNROLLED
		for (size_t i = 0; i < WORDS; i++) {
			found[i] |= rows[row][i] & mask;
		}
	}
	words_copy(out, found);
}
#endif

struct choice {
	uint32_t index;
	uint32_t negative; /* A mask. */
};

INLINE struct choice choose(const uint32_t digits[WORDS], size_t block, size_t shift)
{
	size_t first = block * COMB_TEETH * COMB_SPACING + shift;
	uint32_t teeth = 0;

	UNROLLED
	for (size_t tooth = 0; tooth < COMB_TEETH; tooth++) {
		teeth |= words_bit(digits, WORDS, first + tooth * COMB_SPACING) << tooth;
	}

	uint32_t negative = opaque((teeth >> (COMB_TEETH - 1)) - 1);

	return (struct choice){(teeth ^ negative) % COMB_ENTRIES, negative};
}

/* p - y is ~y - (2^32 + 976). The generator checks that no entry borrows past 64 bits. */
INLINE void negate_if(uint32_t y[WORDS], uint32_t mask)
{
	uint64_t low = ((uint64_t)(y[1] ^ mask) << 32 | (y[0] ^ mask)) -
		       ((uint64_t)(mask & 1) << 32 | (mask & (FIELD_FOLD - 1)));

	y[0] = (uint32_t)low;
	y[1] = (uint32_t)(low >> 32);
	UNROLLED
	for (size_t i = 2; i < WORDS; i++) {
		y[i] ^= mask;
	}
}

void etch_comb_secret(struct xyzz *out, const uint32_t digits[WORDS], const uint32_t z[WORDS])
{
	for (size_t shift = COMB_SPACING; shift-- > 0;) {
		for (size_t block = 0; block < COMB_BLOCKS; block++) {
			struct choice choice = choose(digits, block, shift);
			struct affine entry;

			etch_comb_scan(entry.x, etch_comb_table[block][0], choice.index);
			etch_comb_scan(entry.y, etch_comb_table[block][1], choice.index);
			negate_if(entry.y, choice.negative);
			if (shift == COMB_SPACING - 1 && block == 0) {
				etch_xyzz_from_affine(out, &entry, z);
			} else {
				etch_xyzz_add(out, &entry);
			}
		}
		if (shift > 0) {
			etch_xyzz_double(out);
		}
	}
}

void etch_comb_public(struct jacobian *sum, const uint32_t scalar[WORDS])
{
	uint32_t digits[WORDS];

	etch_scalar_add(digits, scalar, etch_comb_bias);
	for (size_t shift = COMB_SPACING; shift-- > 0;) {
		for (size_t block = 0; block < COMB_BLOCKS; block++) {
			struct choice choice = choose(digits, block, shift);
			struct affine entry;

			words_copy(entry.x, etch_comb_table[block][0][choice.index]);
			words_copy(entry.y, etch_comb_table[block][1][choice.index]);
			negate_if(entry.y, choice.negative);
			etch_jacobian_add(sum, NULL, &entry);
		}
		if (shift > 0) {
			etch_jacobian_double(sum);
		}
	}
}
