#include "subject.h"

#include <secp256k1_recovery.h>

#include <stdlib.h>
#include <string.h>

static secp256k1_context *context;

const bool subject_recovers = true;

void subject_seed(const uint8_t entropy[32])
{
	if (context == NULL) {
		context = secp256k1_context_create(SECP256K1_CONTEXT_NONE);
	}
	if (!secp256k1_context_randomize(context, entropy)) {
		abort();
	}
}

static bool store_public_key(uint8_t out[64], const secp256k1_pubkey *point)
{
	uint8_t tagged[65];
	size_t size = sizeof(tagged);

	secp256k1_ec_pubkey_serialize(context, tagged, &size, point, SECP256K1_EC_UNCOMPRESSED);
	memcpy(out, &tagged[1], 64);
	return true;
}

bool subject_keygen(uint8_t out[64], const uint8_t key[32])
{
	secp256k1_pubkey point;

	return secp256k1_ec_pubkey_create(context, &point, key) && store_public_key(out, &point);
}

bool subject_sign(struct etch_signature *out, const uint8_t digest[32], const uint8_t key[32],
		  const uint8_t *extra)
{
	secp256k1_ecdsa_recoverable_signature made;
	int recovery;

	if (!secp256k1_ecdsa_sign_recoverable(context, &made, digest, key, NULL, extra)) {
		return false;
	}
	secp256k1_ecdsa_recoverable_signature_serialize_compact(context, (uint8_t *)out, &recovery,
								&made);
	out->recovery = (uint8_t)recovery;
	return true;
}

bool subject_verify(const struct etch_signature *signature, const uint8_t digest[32],
		    const uint8_t public_key[64])
{
	uint8_t tagged[65] = {SECP256K1_TAG_PUBKEY_UNCOMPRESSED};
	secp256k1_ecdsa_signature parsed;
	secp256k1_pubkey point;

	memcpy(&tagged[1], public_key, 64);
	return secp256k1_ec_pubkey_parse(context, &point, tagged, sizeof(tagged)) &&
	       secp256k1_ecdsa_signature_parse_compact(context, &parsed,
						       (const uint8_t *)signature) &&
	       secp256k1_ecdsa_verify(context, &parsed, digest, &point);
}

/* The library would recover from a high s, which Ethereum refuses. */
bool subject_recover(uint8_t out[64], const struct etch_signature *signature,
		     const uint8_t digest[32])
{
	secp256k1_ecdsa_recoverable_signature parsed;
	secp256k1_ecdsa_signature plain;
	secp256k1_pubkey point;

	return secp256k1_ecdsa_recoverable_signature_parse_compact(
		       context, &parsed, (const uint8_t *)signature, signature->recovery) &&
	       secp256k1_ecdsa_recoverable_signature_convert(context, &plain, &parsed) &&
	       !secp256k1_ecdsa_signature_normalize(context, NULL, &plain) &&
	       secp256k1_ecdsa_recover(context, &point, &parsed, digest) &&
	       store_public_key(out, &point);
}
