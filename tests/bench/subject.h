/* One secp256k1 library, bytes in and bytes out. Each subject_*.c is one. True is success. */
#ifndef SUBJECT_H
#define SUBJECT_H

#include <etch/secp256k1.h>

/* False for a library that has no recovery. */
extern const bool subject_recovers;

/* Turns on whatever blinding the library has. */
void subject_seed(const uint8_t entropy[32]);

bool subject_keygen(uint8_t out[64], const uint8_t key[32]);
bool subject_sign(struct etch_signature *out, const uint8_t digest[32], const uint8_t key[32],
		  const uint8_t *extra);
bool subject_verify(const struct etch_signature *signature, const uint8_t digest[32],
		    const uint8_t public_key[64]);
bool subject_recover(uint8_t out[64], const struct etch_signature *signature,
		     const uint8_t digest[32]);

#endif
