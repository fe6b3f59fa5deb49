/*
 * Everything that takes a private key. Each public function does its work in a frame of its own,
 * and then wipes the stack. It branches on a secret only to refuse it or, at odds of under
 * 2^-127, to try again.
 */
#include <etch/secp256k1.h>
#include <etch/sha256.h>

#include "comb.h"
#include "nonce.h"
#include "scalar.h"
#include "tables.h"

#include <errno.h>
#include <string.h>

/* A second try is already beyond reach of chance. The limit keeps a fault from hanging us. */
#define BLINDING_TRIES 3

/* Replaces the bytes with their hash until they are a scalar. */
static OWN_FRAME void draw(uint32_t out[WORDS], uint8_t chain[32])
{
	do {
		etch_sha256(chain, chain, 32);
	} while (!etch_scalar_load(out, chain));
}

/* (scalar + offset - bias) G, plus the context's point if there is a scalar. */
static OWN_FRAME bool comb(const struct etch_secp256k1 *context, struct affine *out,
			   const uint32_t *scalar)
{
	struct xyzz sum;
	uint32_t *digits = out->x;

	words_copy(digits, context->offset);
	if (scalar != NULL) {
		etch_scalar_add(digits, digits, scalar);
	}
	etch_comb_secret(&sum, digits, context->mask);
	if (scalar != NULL) {
		words_copy(out->x, context->point[0]);
		words_copy(out->y, context->point[1]);
		etch_xyzz_add(&sum, out);
	}
	return etch_xyzz_to_affine(out, &sum);
}

/* Draws an offset, and keeps the point that cancels it. @p chain is used up. */
static void blind(struct etch_secp256k1 *context, struct affine *scratch, uint8_t chain[32])
{
	context->seeded = false;
	for (size_t try = 0; try < BLINDING_TRIES && !context->seeded; try++) {
		draw(context->offset, chain);
		draw(context->mask, chain);
		context->seeded = comb(context, scratch, NULL);
	}
	words_copy(context->point[0], scratch->x);
	etch_field_negate(context->point[1], scratch->y);
}

/*
 * scalar G. The comb's additions fail where two points share an X. The offset makes that a matter
 * of chance whatever the scalar, so we then draw another offset and start again.
 */
static int multiply(struct etch_secp256k1 *context, struct affine *out,
		    const uint32_t scalar[WORDS])
{
	for (size_t try = 0; try < BLINDING_TRIES && context->seeded; try++) {
		uint8_t chain[32];

		/* A new mask for each use. A square is never zero. */
		etch_field_square(context->mask, context->mask);
		if (comb(context, out, scalar)) {
			return etch_affine_on_curve(out) ? 0 : -EFAULT;
		}
		etch_words_store(chain, context->mask);
		blind(context, out, chain);
	}
	return -EFAULT;
}

static OWN_FRAME void seed(struct etch_secp256k1 *context, const uint8_t entropy[32])
{
	struct affine scratch;
	uint8_t chain[32];

	memcpy(chain, entropy, sizeof(chain));
	blind(context, &scratch, chain);
}

static OWN_FRAME bool key_valid(const uint8_t key[32])
{
	uint32_t secret[WORDS];

	return etch_scalar_load(secret, key);
}

static OWN_FRAME int public_key(struct etch_secp256k1 *context, uint8_t out[64],
				const uint8_t key[32])
{
	uint32_t secret[WORDS];
	struct affine point;
	int error = etch_scalar_load(secret, key) ? multiply(context, &point, secret) : -EINVAL;

	if (error == 0) {
		etch_affine_store(out, &point);
	} else {
		memset(out, 0, 64);
	}
	return error;
}

/*
 * s = (digest + r key) / nonce, with both sides times the mask, so that the key is never
 * multiplied by a number that an observer knows. Returns false if r or s is zero.
 */
static OWN_FRAME bool solve(const struct etch_secp256k1 *context, struct etch_signature *out,
			    struct affine *point, uint32_t nonce[WORDS], const uint8_t digest[32],
			    const uint8_t key[32])
{
	uint32_t *r = point->x;
	uint32_t s[WORDS];
	uint32_t term[WORDS];
	uint32_t recovery = (point->y[0] & 1) | (etch_words_less(r, etch_curve_n) ^ 1) << 1;

	etch_words_reduce(r, 0, etch_curve_n);
	etch_words_load(s, key);
	etch_scalar_mul(s, s, context->mask);
	etch_scalar_mul(s, s, r);
	etch_words_load(term, digest);
	etch_scalar_mul(term, term, context->mask);
	etch_scalar_add(s, s, term);
	etch_scalar_mul(nonce, nonce, context->mask);
	etch_scalar_invert(nonce, nonce);
	etch_scalar_mul(s, s, nonce);
	recovery ^= etch_scalar_fold(s);
	if (etch_words_zero(r) || etch_words_zero(s)) {
		return false;
	}
	etch_words_store(out->r, r);
	etch_words_store(out->s, s);
	out->recovery = (uint8_t)recovery;
	return true;
}

static OWN_FRAME int sign(struct etch_secp256k1 *context, struct etch_signature *out,
			  const uint8_t digest[32], const uint8_t key[32], const uint8_t *extra)
{
	int error = key_valid(key) ? 0 : -EINVAL;

	for (unsigned int attempt = 0; error == 0; attempt++) {
		uint32_t nonce[WORDS];
		struct affine point;

		etch_nonce(nonce, digest, key, extra, attempt);
		error = multiply(context, &point, nonce);
		if (error == 0 && solve(context, out, &point, nonce, digest, key)) {
			return 0;
		}
	}
	memset(out, 0, sizeof(*out));
	return error;
}

static OWN_FRAME void nonce_bytes(uint8_t out[32], const uint8_t digest[32], const uint8_t key[32],
				  const uint8_t *extra, unsigned int attempt)
{
	uint32_t nonce[WORDS];

	etch_nonce(nonce, digest, key, extra, attempt);
	etch_words_store(out, nonce);
}

void etch_secp256k1_seed(struct etch_secp256k1 *context, const uint8_t entropy[32])
{
	seed(context, entropy);
	etch_wipe_stack();
}

bool etch_secp256k1_key_valid(const uint8_t key[32])
{
	bool valid = key_valid(key);

	etch_wipe_stack();
	return valid;
}

int etch_secp256k1_public_key(struct etch_secp256k1 *context, uint8_t out[64],
			      const uint8_t key[32])
{
	int error = public_key(context, out, key);

	etch_wipe_stack();
	return error;
}

int etch_secp256k1_sign(struct etch_secp256k1 *context, struct etch_signature *out,
			const uint8_t digest[32], const uint8_t key[32], const uint8_t *extra)
{
	int error = sign(context, out, digest, key, extra);

	etch_wipe_stack();
	return error;
}

void etch_secp256k1_nonce(uint8_t out[32], const uint8_t digest[32], const uint8_t key[32],
			  const uint8_t *extra, unsigned int attempt)
{
	nonce_bytes(out, digest, key, extra, attempt);
	etch_wipe_stack();
}
