/*
 * Hamburg's signed multi-comb. Bit i of the digits adds 2^i G / 2 if it is set and subtracts it if
 * not, so no entry is ever infinite. A block's entry sums one term for each tooth, COMB_SPACING
 * bits apart. The table has those whose top term is positive; the others are their negatives.
 */
#include "comb.h"

#include "bytes.h"
#include "scalar.h"
#include "tables.h"

#if !KERNEL_FIELD
#define SCANNED_AT_ONCE 8

void etch_comb_scan(uint32_t out[WORDS], const uint32_t rows[COMB_ENTRIES][WORDS], uint32_t index)
{
	uint32_t found[WORDS];

	words_set(found, 0);
	for (uint32_t first = 0; first < COMB_ENTRIES; first += SCANNED_AT_ONCE) {
		/* Row first + i is wanted if bit i is set. */
		uint32_t wanted = mask_of(((first ^ index) / SCANNED_AT_ONCE - 1) >> 31) &
				  1U << index % SCANNED_AT_ONCE;

		UNROLLED
		for (size_t row = 0; row < SCANNED_AT_ONCE; row++) {
			uint32_t mask = opaque((uint32_t)((int32_t)(wanted << (31 - row)) >> 31));

			UNROLLED
			for (size_t i = 0; i < WORDS; i++) {
				found[i] |= rows[first + row][i] & mask;
				/* Or GCC loads many rows early, and runs out of registers. */
				__asm__ volatile("" : "+r"(found[i]) : : "memory");
			}
		}
	}
	words_copy(out, found);
}
#endif

struct choice {
	uint32_t index;
	uint32_t negative; /* A mask. */
	size_t page;
	bool wide;
};

INLINE uint32_t teeth_at(const struct digits *digits, size_t first, size_t count)
{
#if COMB_SPACING == 4
	/* The teeth lie within one load, and close up in pairs. */
	uint32_t teeth = load_le32((const uint8_t *)digits + first / 8) >> first % 8 &
			 0x11111111U >> (32 - 4 * count);

	teeth = (teeth | teeth >> 3) & 0x03030303;
	teeth = (teeth | teeth >> 6) & 0x000f000f;
	return (uint8_t)(teeth | teeth >> 12);
#else
	uint32_t teeth = 0;

	for (size_t tooth = 0; tooth < count; tooth++) {
		teeth |= words_bit(digits->words, first + tooth * COMB_SPACING) << tooth;
	}
	return teeth;
#endif
}

INLINE struct choice choose(const struct digits *digits, size_t block, size_t shift)
{
	bool wide = block + 1 <= COMB_WIDE;
	size_t wide_before = wide ? block : COMB_WIDE;
	size_t top = COMB_TEETH - 1 + wide;
	uint32_t teeth = teeth_at(digits, (block * COMB_TEETH + wide_before) * COMB_SPACING + shift,
				  top + 1);
	uint32_t negative = opaque((teeth >> top) - 1);

	return (struct choice){(teeth ^ negative) % (1U << top), negative, block + wide_before,
			       wide};
}

INLINE uint32_t extend(uint32_t trail, struct choice choice)
{
	uint32_t page = (uint32_t)(uintptr_t)etch_comb_table[choice.page];

	return (trail ^ page) * 129 + (choice.index ^ choice.negative);
}

INLINE void look_up(uint32_t out[WORDS], struct choice choice, size_t coordinate)
{
	etch_comb_scan(out, etch_comb_table[choice.page][coordinate], choice.index);
	if (choice.wide) {
		uint32_t upper[WORDS];

		etch_comb_scan(upper, etch_comb_table[choice.page + 1][coordinate],
			       choice.index ^ COMB_ENTRIES);
		UNROLLED
		for (size_t i = 0; i < WORDS; i++) {
			out[i] |= upper[i];
		}
	}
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

		look_up(entry.x, choice, 0);
		look_up(entry.y, choice, 1);
		negate_if(entry.y, choice.negative);
		trail = extend(trail, choice);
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
			trail = extend(trail, choose(digits, block, shift));
		}
	}
	return trail;
}
