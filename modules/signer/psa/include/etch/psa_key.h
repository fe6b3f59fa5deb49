/* The PSA Crypto backend: a persistent key that cannot be exported, and deterministic ECDSA. */
#ifndef ETCH_PSA_KEY_H
#define ETCH_PSA_KEY_H

#include <etch/key.h>

#include <psa/crypto.h>

/** It does no hashing of its own, so it signs a Keccak digest as well. */
#define ETCH_PSA_ALGORITHM PSA_ALG_DETERMINISTIC_ECDSA(PSA_ALG_SHA_256)

struct etch_psa_key {
	psa_key_id_t id;
};

/** Call psa_crypto_init() first. */
void etch_psa_key_open(struct etch_psa_key *key, struct etch_key *out, psa_key_id_t id);

psa_key_attributes_t etch_psa_key_attributes(psa_key_id_t id);

#endif
