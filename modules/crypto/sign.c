/*
 * Everything that takes a private key. Each public function does its work in a frame of its own,
 * and then wipes the stack. It branches on a secret only to refuse it. What chance would bring
 * less than once in 2^127 times, such as an r of zero, counts as a fault.
 */
#include <etch/secp256k1.h>
#include <etch/sha256.h>
#include <etch/wipe.h>

#include "blinding.h"
#include "nonce.h"
#include "scalar.h"

#include <errno.h>

/* The numbers of s = (digest + r key) / nonce. */
struct terms {
	const uint32_t *digest, *r, *key, *nonce;
};

/* Both halves times the mask, so that the key never meets a number that an observer knows. */
static void fraction(uint32_t top[WORDS], uint32_t bottom[WORDS], const struct terms *terms,
		     const uint32_t mask[WORDS])
{
	etch_scalar_mul(top, terms->key, mask);
	etch_scalar_mul(top, top, terms->r);
	etch_scalar_mul(bottom, terms->digest, mask);
	etch_scalar_add(top, top, bottom);
	etch_scalar_mul(bottom, terms->nonce, mask);
}

static OWN_FRAME void solve(struct etch_signature *out, const struct multiple *multiple,
			    const struct nonce *nonce)
{
	const uint32_t *r = multiple->point.x;
	uint32_t s[WORDS];
	uint32_t bottom[WORDS];

	fraction(s, bottom, &(struct terms){nonce->digest, r, nonce->key, nonce->value[0]},
		 multiple->mask);
	etch_scalar_invert(bottom, bottom);
	etch_scalar_mul(s, s, bottom);
	out->recovery = (uint8_t)((multiple->point.y[0] & 1) ^ etch_scalar_fold(s));
	etch_words_store(out->r, r);
	etch_words_store(out->s, s);
}

/*
 * Whether the bytes that are about to leave come from this point, nonce, digest and key. It shares
 * no result with solve(), so a fault there, or in the nonce, makes the two disagree.
 */
static OWN_FRAME bool confirm(const struct etch_signature *signature, const uint8_t digest[32],
			      const uint8_t key[32], const uint32_t nonce[WORDS],
			      const struct multiple *multiple)
{
	uint32_t r[WORDS];
	uint32_t top[WORDS];
	uint32_t bottom[WORDS];
	uint32_t s[WORDS];

	etch_words_load(top, key);
	etch_words_load(bottom, digest);
	if (!etch_scalar_load(r, signature->r) || !etch_words_equal(r, multiple->point.x) ||
	    !etch_scalar_load(s, signature->s) || signature->recovery > 1) {
		return false;
	}
	fraction(top, bottom, &(struct terms){bottom, r, top, nonce}, multiple->mask);
	etch_scalar_negate(r, s);
	etch_words_copy_if(s, r, signature->recovery ^ (multiple->point.y[0] & 1));
	etch_scalar_mul(s, s, bottom);
	return etch_words_equal(s, top);
}

static OWN_FRAME bool key_valid(const uint8_t key[32])
{
	uint32_t secret[WORDS];

	return etch_scalar_load(secret, key);
}

static OWN_FRAME int public_key(struct etch_secp256k1 *context, uint8_t out[64],
				const uint8_t key[32])
{
	uint32_t secret[2][WORDS];
	struct multiple multiple;

	if (!etch_scalar_load(secret[0], key) || !etch_scalar_load(secret[1], key)) {
		return -EINVAL;
	}
	if (etch_blinding_multiply(context, &multiple, secret[0], secret[1]) != 0) {
		return -EFAULT;
	}
	etch_affine_store(out, &multiple.point);
	return 0;
}

static OWN_FRAME int sign(struct etch_secp256k1 *context, struct etch_signature *out,
			  const uint8_t digest[32], const uint8_t key[32], const uint8_t *extra)
{
	struct nonce nonce;
	struct multiple multiple;

	if (!key_valid(key)) {
		return -EINVAL;
	}
	/* If the next call is skipped, what was on the stack must not pass for a nonce. */
	words_set(nonce.value[0], 0);
	etch_nonce(&nonce, digest, key, extra, 0);
	if (etch_blinding_multiply(context, &multiple, nonce.value[0], nonce.value[1]) != 0) {
		return -EFAULT;
	}
	solve(out, &multiple, &nonce);
	return confirm(out, digest, key, nonce.value[1], &multiple) ? 0 : -EFAULT;
}

static OWN_FRAME void nonce_bytes(uint8_t out[32], const uint8_t digest[32], const uint8_t key[32],
				  const uint8_t *extra, unsigned int attempt)
{
	struct nonce nonce;

	etch_nonce(&nonce, digest, key, extra, attempt);
	etch_words_store(out, nonce.value[0]);
}

static OWN_FRAME bool confirm_outside(const struct etch_signature *signature,
				      const uint8_t digest[32], const uint8_t key[32],
				      const uint8_t *extra)
{
	struct nonce nonce;
	struct multiple multiple;
	uint8_t *mask = (uint8_t *)multiple.mask;

	etch_nonce(&nonce, digest, key, extra, 0);
	etch_sha256(mask, (const uint8_t *)nonce.value[0], sizeof(nonce.value[0]));
	/* The point is taken on trust, and s as not folded. */
	etch_words_load(multiple.point.x, signature->r);
	multiple.point.y[0] = signature->recovery;
	return confirm(signature, digest, key, nonce.value[1], &multiple);
}

/* Nothing that a failed call made may leave, and a blinding that met a fault is not used again. */
static int finish(struct etch_secp256k1 *context, void *out, size_t size, int error)
{
	if (error != 0) {
		etch_wipe(out, size);
	}
	if (error == -EFAULT) {
		etch_wipe(context, sizeof(*context));
	}
	return error;
}

void etch_secp256k1_seed(struct etch_secp256k1 *context, const uint8_t entropy[32])
{
	etch_blinding_seed(context, entropy);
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
	int error = finish(context, out, 64, public_key(context, out, key));

	etch_wipe_stack();
	return error;
}

int etch_secp256k1_sign(struct etch_secp256k1 *context, struct etch_signature *out,
			const uint8_t digest[32], const uint8_t key[32], const uint8_t *extra)
{
	int error = finish(context, out, sizeof(*out), sign(context, out, digest, key, extra));

	etch_wipe_stack();
	return error;
}

void etch_secp256k1_nonce(uint8_t out[32], const uint8_t digest[32], const uint8_t key[32],
			  const uint8_t *extra, unsigned int attempt)
{
	nonce_bytes(out, digest, key, extra, attempt);
	etch_wipe_stack();
}

bool etch_secp256k1_used_nonce(const struct etch_signature *signature, const uint8_t digest[32],
			       const uint8_t key[32], const uint8_t *extra)
{
	bool used = confirm_outside(signature, digest, key, extra);

	etch_wipe_stack();
	return used;
}
