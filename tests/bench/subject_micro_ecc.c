/* micro-ecc does less than the others: its nonce is random, s may be high, and it has no recovery.
 */
#include "subject.h"

#include "etch_test.h"

#include <uECC.h>

static uint64_t random_state;

const bool subject_recovers = false;

static int fill(uint8_t *out, unsigned int size)
{
	test_random_bytes(&random_state, out, size);
	return 1;
}

void subject_seed(const uint8_t entropy[32])
{
	memcpy(&random_state, entropy, sizeof(random_state));
	uECC_set_rng(fill);
}

bool subject_keygen(uint8_t out[64], const uint8_t key[32])
{
	return uECC_compute_public_key(key, out, uECC_secp256k1());
}

bool subject_sign(struct etch_signature *out, const uint8_t digest[32], const uint8_t key[32],
		  const uint8_t *extra)
{
	(void)extra;
	return uECC_sign(key, digest, 32, (uint8_t *)out, uECC_secp256k1());
}

bool subject_verify(const struct etch_signature *signature, const uint8_t digest[32],
		    const uint8_t public_key[64])
{
	return uECC_verify(public_key, digest, 32, (const uint8_t *)signature, uECC_secp256k1());
}

bool subject_recover(uint8_t out[64], const struct etch_signature *signature,
		     const uint8_t digest[32])
{
	(void)out;
	(void)signature;
	(void)digest;
	return false;
}
