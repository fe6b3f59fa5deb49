#ifndef ETCH_CRYPTO_NONCE_H
#define ETCH_CRYPTO_NONCE_H

#include "words.h"

/* A nonce, with what a signer needs to tell that no fault has weakened it. */
struct nonce {
	/* Each from a last hash of its own. Sign with one, and check with the other. */
	uint32_t value[2][WORDS];
	/* As they were hashed. Sign with these, and check with the originals. */
	uint32_t key[WORDS], digest[WORDS];
};

/* As etch_secp256k1_nonce, but the caller wipes the stack. */
void etch_nonce(struct nonce *out, const uint8_t digest[32], const uint8_t key[32],
		const uint8_t *extra, unsigned int attempt);

#endif
