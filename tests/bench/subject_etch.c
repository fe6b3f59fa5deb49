#include "subject.h"

static struct etch_secp256k1 context;

const bool subject_recovers = true;

void subject_seed(const uint8_t entropy[32])
{
	etch_secp256k1_seed(&context, entropy);
}

bool subject_keygen(uint8_t out[64], const uint8_t key[32])
{
	return etch_secp256k1_public_key(&context, out, key) == 0;
}

bool subject_sign(struct etch_signature *out, const uint8_t digest[32], const uint8_t key[32],
		  const uint8_t *extra)
{
	return etch_secp256k1_sign(&context, out, digest, key, extra) == 0;
}

bool subject_verify(const struct etch_signature *signature, const uint8_t digest[32],
		    const uint8_t public_key[64])
{
	return etch_secp256k1_verify(signature, digest, public_key) == 0;
}

bool subject_recover(uint8_t out[64], const struct etch_signature *signature,
		     const uint8_t digest[32])
{
	return etch_secp256k1_recover(out, signature, digest) == 0;
}
