#ifndef ETCH_CRYPTO_NONCE_H
#define ETCH_CRYPTO_NONCE_H

#include "words.h"

/* As etch_secp256k1_nonce, but the caller wipes the stack. */
void etch_nonce(uint32_t out[WORDS], const uint8_t digest[32], const uint8_t key[32],
		const uint8_t *extra, unsigned int attempt);

#endif
