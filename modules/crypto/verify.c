/* Everything that takes only public values. SEC 1, sections 4.1.4 and 4.1.6. */
#include <etch/secp256k1.h>

#include "combine.h"
#include "scalar.h"
#include "tables.h"

#include <errno.h>

#define RECOVERY_ODD_Y   1
#define RECOVERY_LARGE_X 2
#define RECOVERY_MAX     3

static bool load_signature(uint32_t r[WORDS], uint32_t s[WORDS],
			   const struct etch_signature *signature)
{
	return etch_scalar_load(r, signature->r) && etch_scalar_load(s, signature->s);
}

static bool load_public_key(struct affine *out, const uint8_t bytes[64])
{
	etch_words_load(out->x, bytes);
	etch_words_load(out->y, &bytes[32]);
	return etch_words_less(out->x, etch_curve_p) && etch_words_less(out->y, etch_curve_p) &&
	       etch_affine_on_curve(out);
}

bool etch_secp256k1_public_key_valid(const uint8_t point[64])
{
	struct affine loaded;

	return load_public_key(&loaded, point);
}

/* Moves to the other X that gives the same r. Only about one r in 2^128 has one. */
static bool enlarge(uint32_t x[WORDS])
{
	return etch_words_add(x, x, etch_curve_n) == 0 && etch_words_less(x, etch_curve_p);
}

/* (a G + b Q) / divisor, using up the three scalars. Returns false for infinity. */
static bool combine_over(struct jacobian *out, uint32_t a[WORDS], uint32_t b[WORDS],
			 const struct affine *q, uint32_t divisor[WORDS])
{
	etch_scalar_invert(divisor, divisor);
	etch_scalar_mul(a, a, divisor);
	etch_scalar_mul(b, b, divisor);
	etch_combine(out, a, b, q);
	return !out->infinite;
}

static bool has_x(const struct jacobian *point, const uint32_t x[WORDS])
{
	uint32_t scaled[WORDS];

	etch_field_square(scaled, point->z);
	etch_field_mul(scaled, scaled, x);
	return etch_field_equal(scaled, point->top.x);
}

static int verify(struct jacobian *nonce_point, const struct etch_signature *signature,
		  const uint8_t digest[32], const uint8_t public_key[64])
{
	struct affine key;
	uint32_t r[WORDS];
	uint32_t s[WORDS];
	uint32_t message[WORDS];

	if (!load_public_key(&key, public_key)) {
		return -EINVAL;
	}
	etch_scalar_load(message, digest);
	if (!load_signature(r, s, signature) || etch_scalar_fold(s) ||
	    !combine_over(nonce_point, message, r, &key, s)) {
		return -EBADMSG;
	}
	etch_words_load(r, signature->r);
	return has_x(nonce_point, r) || (enlarge(r) && has_x(nonce_point, r)) ? 0 : -EBADMSG;
}

int etch_secp256k1_verify(const struct etch_signature *signature, const uint8_t digest[32],
			  const uint8_t public_key[64])
{
	struct jacobian nonce_point;

	return verify(&nonce_point, signature, digest, public_key);
}

int etch_secp256k1_find_recovery(struct etch_signature *signature, const uint8_t digest[32],
				 const uint8_t public_key[64])
{
	struct jacobian nonce_point;
	struct affine *point = &nonce_point.top;
	int error = verify(&nonce_point, signature, digest, public_key);

	if (error == 0) {
		etch_jacobian_to_affine(point, &nonce_point);
		signature->recovery =
			(point->y[0] & RECOVERY_ODD_Y) |
			(etch_words_less(point->x, etch_curve_n) ? 0 : RECOVERY_LARGE_X);
	}
	return error;
}

static bool lift(struct affine *out, const uint32_t r[WORDS], uint8_t recovery)
{
	words_copy(out->x, r);
	if (recovery > RECOVERY_MAX || ((recovery & RECOVERY_LARGE_X) && !enlarge(out->x))) {
		return false;
	}
	etch_curve_y_squared(out->y, out->x);
	etch_field_root(out->y, out->y);
	etch_field_normalize(out->y);
	if ((out->y[0] ^ recovery) & RECOVERY_ODD_Y) {
		etch_field_negate(out->y, out->y);
	}
	return etch_affine_on_curve(out);
}

int etch_secp256k1_recover(uint8_t out[64], const struct etch_signature *signature,
			   const uint8_t digest[32])
{
	struct affine nonce_point;
	struct jacobian key;
	uint32_t r[WORDS];
	uint32_t s[WORDS];
	uint32_t message[WORDS];

	etch_scalar_load(message, digest);
	etch_scalar_negate(message, message);
	if (!load_signature(r, s, signature) || etch_scalar_fold(s) ||
	    !lift(&nonce_point, r, signature->recovery) ||
	    !combine_over(&key, message, s, &nonce_point, r)) {
		return -EBADMSG;
	}
	etch_jacobian_to_affine(&key.top, &key);
	etch_affine_store(out, &key.top);
	return 0;
}

int etch_secp256k1_fold(struct etch_signature *signature)
{
	uint32_t r[WORDS];
	uint32_t s[WORDS];

	if (!load_signature(r, s, signature)) {
		return -EBADMSG;
	}
	/* A low s is not written again, so that a fault here can hardly spoil it. */
	if (!etch_scalar_fold(s)) {
		return 0;
	}
	if (signature->recovery <= RECOVERY_MAX) {
		signature->recovery ^= RECOVERY_ODD_Y;
	}
	etch_words_store(signature->s, s);
	return 0;
}
