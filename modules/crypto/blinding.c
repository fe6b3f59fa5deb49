/*
 * The context holds a secret point, with secret denominators, and the offset that cancels it: the
 * comb, started from that point, turns the digits k + offset into k G.
 *
 * The comb's additions fail where two points share an X. From a secret start that is beyond reach
 * of chance whatever k is, so it counts as a fault.
 */
#include "blinding.h"

#include <etch/checksum.h>
#include <etch/sha256.h>

#include "comb.h"
#include "scalar.h"
#include "tables.h"

#include <errno.h>

/* The context as the comb takes it. Checksums are of such a copy, so no bit can flip unseen. */
struct blinding {
	uint32_t offset[WORDS];
	struct xyzz point;
};

#define CHECKED_SIZE offsetof(struct etch_secp256k1, checksum)

_Static_assert(offsetof(struct blinding, point.steps) == CHECKED_SIZE, "The two must match");

static void copy(void *out, const void *blinding)
{
	UNROLLED
	for (size_t i = 0; i < CHECKED_SIZE / sizeof(uint32_t); i += WORDS) {
		words_copy((uint32_t *)out + i, (const uint32_t *)blinding + i);
	}
}

/* Keeps lambda times the point, which is (beta x, y). */
static OWN_FRAME void keep(struct etch_secp256k1 *context, const uint32_t offset[WORDS],
			   const struct xyzz *point)
{
	struct blinding next;

	words_copy(next.offset, offset);
	etch_field_mul(next.point.top.x, point->top.x, etch_glv_beta);
	words_copy(next.point.top.y, point->top.y);
	words_copy(next.point.zz, point->zz);
	words_copy(next.point.zzz, point->zzz);
	context->checksum = etch_checksum(&next, CHECKED_SIZE);
	copy(context, &next);
}

/*
 * The next point comes free: it is the sum after the comb's first round, which one digit in
 * COMB_SPACING has moved. Multiplying by lambda spreads those digits over the whole offset.
 */
static void next_offset(uint32_t out[WORDS], const uint32_t offset[WORDS],
			const struct digits *digits)
{
	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		out[i] = ~digits->words[i] & etch_comb_first_round[i];
	}
	etch_scalar_add(out, out, offset);
	etch_scalar_mul(out, out, etch_glv_lambda);
	etch_scalar_add(out, out, etch_blinding_step);
}

static OWN_FRAME void draw(uint32_t out[WORDS], uint8_t chain[32], const uint8_t from[32])
{
	etch_sha256(chain, from, 32);
	etch_scalar_load(out, chain);
}

OWN_FRAME void etch_blinding_seed(struct etch_secp256k1 *context, const uint8_t entropy[32])
{
	struct digits digits = {0};
	struct xyzz sum;
	uint32_t number[WORDS];
	uint8_t chain[32];

	draw(digits.words, chain, entropy);
	draw(number, chain, chain);
	etch_xyzz_from_affine(&sum, (const struct affine *)etch_curve_g, number);
	etch_comb_finish(&sum, &digits, etch_comb_begin(&sum, &digits));
	etch_scalar_mul(number, digits.words, etch_blinding_start[0]);
	etch_scalar_add(number, number, etch_blinding_start[1]);
	keep(context, number, &sum);
}

OWN_FRAME int etch_blinding_multiply(struct etch_secp256k1 *context, struct multiple *out,
				     const uint32_t scalar[WORDS], const uint32_t again[WORDS])
{
	struct blinding held;
	struct xyzz *sum = &held.point;
	struct digits digits;
	uint32_t *next = out->mask; /* The result does not need that space yet. */

	copy(&held, context);
	if (etch_checksum(&held, CHECKED_SIZE) != context->checksum) {
		return -EFAULT;
	}
	sum->steps = 0;
	etch_comb_digits(&digits, scalar, held.offset);
	next_offset(next, held.offset, &digits);

	uint32_t trail = etch_comb_begin(sum, &digits);

	keep(context, next, sum);
	trail = etch_comb_finish(sum, &digits, trail);

	/* Most faults leave the curve. These checks are for those that give another point on it. */
	etch_comb_digits(&digits, again, held.offset);
	next_offset(next, held.offset, &digits);
	if (trail != etch_comb_trail(&digits) || sum->steps != COMB_STEPS ||
	    !etch_words_equal(next, context->offset)) {
		return -EFAULT;
	}
	words_copy(out->mask, sum->zz);
	etch_xyzz_to_affine(&out->point, sum);
	return etch_affine_on_curve(&out->point) ? 0 : -EFAULT;
}
