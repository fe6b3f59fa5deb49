/*
 * ECDSA on secp256k1. Numbers are big-endian, and a public key is X then Y. Whatever takes a
 * private key runs in constant time and wipes the stack that it used.
 */
#ifndef ETCH_SECP256K1_H
#define ETCH_SECP256K1_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct etch_signature {
	uint8_t r[32];
	uint8_t s[32];
	/** Bit 0 is the parity of the nonce point's Y. Bit 1 is set if its X was n or more. */
	uint8_t recovery;
};

/** Secret blinding, for one thread at a time. Each use changes it. Results do not depend on it. */
struct etch_secp256k1 {
	uint32_t offset[8];
	uint32_t point[4][8];
	uint32_t checksum;
};

/** Prepares @p context from fresh entropy. It costs as much as a public key. */
void etch_secp256k1_seed(struct etch_secp256k1 *context, const uint8_t entropy[32]);

/** Whether @p key is from 1 to n - 1. To make a key, draw 32 random bytes until it is. */
bool etch_secp256k1_key_valid(const uint8_t key[32]);

/**
 * @retval -EINVAL The key is not valid.
 * @retval -EFAULT A fault, or a context that is damaged or was never seeded. Seed it again.
 */
int etch_secp256k1_public_key(struct etch_secp256k1 *context, uint8_t out[64],
			      const uint8_t key[32]);

/**
 * Signs with an RFC 6979 nonce, low s and a recovery id. @p extra is 32 fresh random bytes that
 * hedge the nonce (section 3.6), or NULL. Fails as etch_secp256k1_public_key does, with zeros.
 */
int etch_secp256k1_sign(struct etch_secp256k1 *context, struct etch_signature *out,
			const uint8_t digest[32], const uint8_t key[32], const uint8_t *extra);

/** Whether @p point is a public key: X and Y are under p, and on the curve. */
bool etch_secp256k1_public_key_valid(const uint8_t point[64]);

/**
 * Ignores the recovery id.
 *
 * @retval -EINVAL  The public key is not on the curve.
 * @retval -EBADMSG The signature is wrong, or its s is high (EIP-2).
 */
int etch_secp256k1_verify(const struct etch_signature *signature, const uint8_t digest[32],
			  const uint8_t public_key[64]);

/**
 * Finds the public key that made a signature.
 *
 * @retval -EBADMSG No key did, or s is high (EIP-2).
 */
int etch_secp256k1_recover(uint8_t out[64], const struct etch_signature *signature,
			   const uint8_t digest[32]);

/**
 * Sets the recovery id of an outside signer's signature, whose s must be low. It costs one
 * verification, and fails as that does.
 */
int etch_secp256k1_find_recovery(struct etch_signature *signature, const uint8_t digest[32],
				 const uint8_t public_key[64]);

/**
 * Moves a high s to n - s, and then flips the recovery id unless it is over 3, for unknown.
 *
 * @retval -EBADMSG r or s is not from 1 to n - 1.
 */
int etch_secp256k1_fold(struct etch_signature *signature);

/**
 * The nonce that etch_secp256k1_sign uses, for a peripheral that takes one: from 1 to n - 1.
 * @p attempt is 0, and one more each time that a nonce gives r or s of zero. Wipe @p out.
 */
void etch_secp256k1_nonce(uint8_t out[32], const uint8_t digest[32], const uint8_t key[32],
			  const uint8_t *extra, unsigned int attempt);

/**
 * Whether a peripheral's s, before any folding, comes from its r, this digest and key, and their
 * first nonce. If not, a fault may have weakened the nonce: wipe the signature.
 */
bool etch_secp256k1_used_nonce(const struct etch_signature *signature, const uint8_t digest[32],
			       const uint8_t key[32], const uint8_t *extra);

#endif
