/*
 * Hamburg's signed multi-comb. Bit i of the digits adds 2^i G / 2 if it is set and subtracts it if
 * not, so no entry is ever infinite. A block's entry sums COMB_TEETH such terms, COMB_SPACING bits
 * apart. The table has those whose top term is positive; the others are their negatives.
 */
#include "comb.h"

#include "bytes.h"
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

INLINE uint32_t teeth_at(const struct digits *digits, size_t first)
{
#if COMB_SPACING == 4
	/* The teeth lie within one load, and close up in pairs. */
	uint32_t teeth = load_le32((const uint8_t *)digits + first / 8) >> first % 8 &
			 0x11111111U >> (32 - 4 * COMB_TEETH);

	teeth = (teeth | teeth >> 3) & 0x03030303;
	return (teeth | teeth >> 6 | teeth >> 12) % (2 * COMB_ENTRIES);
#else
	uint32_t teeth = 0;

	for (size_t tooth = 0; tooth < COMB_TEETH; tooth++) {
		teeth |= words_bit(digits->words, first + tooth * COMB_SPACING) << tooth;
	}
	return teeth;
#endif
}

INLINE struct choice choose(const struct digits *digits, size_t block, size_t shift)
{
	uint32_t teeth = teeth_at(digits, block * COMB_TEETH * COMB_SPACING + shift);
	uint32_t negative = opaque((teeth >> (COMB_TEETH - 1)) - 1);

	return (struct choice){(teeth ^ negative) % COMB_ENTRIES, negative};
}

INLINE uint32_t extend(uint32_t trail, const void *block, struct choice choice)
{
	return (trail ^ (uint32_t)(uintptr_t)block) * 129 + (choice.index ^ choice.negative);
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

void etch_comb_digits(struct digits *out, const uint32_t scalar[WORDS],
		      const uint32_t offset[WORDS])
{
	etch_scalar_add(out->words, scalar, offset);
	out->words[WORDS] = 0;
}

static uint32_t add_round(struct xyzz *sum, const struct digits *digits, size_t shift,
			  uint32_t trail)
{
	for (size_t block = 0; block < COMB_BLOCKS; block++) {
		struct choice choice = choose(digits, block, shift);
		struct affine entry;

		etch_comb_scan(entry.x, etch_comb_table[block][0], choice.index);
		etch_comb_scan(entry.y, etch_comb_table[block][1], choice.index);
		negate_if(entry.y, choice.negative);
		trail = extend(trail, etch_comb_table[block], choice);
		etch_xyzz_add(sum, &entry);
	}
	return trail;
}

uint32_t etch_comb_begin(struct xyzz *sum, const struct digits *digits)
{
	return add_round(sum, digits, COMB_SPACING - 1, 0);
}

uint32_t etch_comb_finish(struct xyzz *sum, const struct digits *digits, uint32_t trail)
{
	for (size_t shift = COMB_SPACING - 1; shift-- > 0;) {
		etch_xyzz_double(sum);
		trail = add_round(sum, digits, shift, trail);
	}
	return trail;
}

uint32_t etch_comb_trail(const struct digits *digits)
{
	uint32_t trail = 0;

	for (size_t shift = COMB_SPACING; shift-- > 0;) {
		for (size_t block = 0; block < COMB_BLOCKS; block++) {
			trail = extend(trail, etch_comb_table[block], choose(digits, block, shift));
		}
	}
	return trail;
}

void etch_comb_public(struct jacobian *sum, const uint32_t scalar[WORDS])
{
	struct digits digits;

	etch_comb_digits(&digits, scalar, etch_comb_bias);
	for (size_t shift = COMB_SPACING; shift-- > 0;) {
		for (size_t block = 0; block < COMB_BLOCKS; block++) {
			struct choice choice = choose(&digits, block, shift);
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
