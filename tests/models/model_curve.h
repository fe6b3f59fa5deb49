/* secp256k1 for the models, by Mbed TLS, so that they share no arithmetic with Etch. */
#ifndef MODEL_CURVE_H
#define MODEL_CURVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum model_parameter {
	MODEL_A,
	MODEL_B,
	MODEL_G, /**< 64 bytes. The others have 32. */
	MODEL_N,
	MODEL_P,
};

bool model_curve_has(enum model_parameter parameter, const uint8_t *value);

/** False unless the scalar is from 1 to n - 1. */
bool model_curve_multiply(uint8_t point[64], const uint8_t scalar[32]);

/** Plain ECDSA, where s may be high. Also gives the nonce's point. */
bool model_curve_sign(uint8_t r[32], uint8_t s[32], uint8_t point[64], const uint8_t digest[32],
		      const uint8_t key[32], const uint8_t nonce[32]);

/** A seeded stream of bytes, in the form that Mbed TLS takes. @p state is a uint64_t. */
int model_random(void *state, unsigned char *out, size_t size);

#endif
