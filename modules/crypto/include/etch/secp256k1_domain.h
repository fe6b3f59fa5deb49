/* The curve as outside signers take it: y^2 = x^3 + ax + b modulo p, with G of order n. */
#ifndef ETCH_SECP256K1_DOMAIN_H
#define ETCH_SECP256K1_DOMAIN_H

#include <stdint.h>

/** Big-endian. G is X then Y. */
struct etch_secp256k1_domain {
	uint8_t p[32];
	uint8_t a[32];
	uint8_t b[32];
	uint8_t n[32];
	uint8_t g[64];
};

extern const struct etch_secp256k1_domain etch_secp256k1_domain;

#endif
