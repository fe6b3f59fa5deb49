#include <etch/psa_key.h>

#include "spare_blocks.h"

#include <errno.h>
#include <string.h>

static int errno_of(psa_status_t status)
{
	switch (status) {
	case PSA_SUCCESS:
		return 0;
	case PSA_ERROR_INVALID_HANDLE:
		return -ENOENT;
	case PSA_ERROR_ALREADY_EXISTS:
		return -EEXIST;
	case PSA_ERROR_INSUFFICIENT_MEMORY:
		return -ENOMEM;
	case PSA_ERROR_INSUFFICIENT_STORAGE:
		return -ENOSPC;
	default:
		return -EIO;
	}
}

psa_key_attributes_t etch_psa_key_attributes(psa_key_id_t id)
{
	psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;

	psa_set_key_id(&attributes, id);
	psa_set_key_lifetime(&attributes, PSA_KEY_LIFETIME_PERSISTENT);
	psa_set_key_type(&attributes, PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_SECP_K1));
	psa_set_key_bits(&attributes, 256);
	psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_SIGN_HASH);
	psa_set_key_algorithm(&attributes, ETCH_PSA_ALGORITHM);
	return attributes;
}

static int public_key(void *context, uint8_t out[64])
{
	const struct etch_psa_key *key = context;
	psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;
	uint8_t point[1 + 64];
	size_t size = 0;
	int error = errno_of(psa_get_key_attributes(key->id, &attributes));

	if (error != 0) {
		return error;
	}
	/* Something else's key, on another curve, would give an address that nobody can use. */
	if (psa_get_key_type(&attributes) != PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_SECP_K1) ||
	    psa_get_key_bits(&attributes) != 256) {
		return -ENOTSUP;
	}
	etch_spare_blocks_begin();
	error = errno_of(psa_export_public_key(key->id, point, sizeof(point), &size));
	etch_spare_blocks_end();
	if (error == 0) {
		memcpy(out, &point[1], 64);
	}
	return error;
}

static int generate(void *context)
{
	const struct etch_psa_key *key = context;
	psa_key_attributes_t attributes = etch_psa_key_attributes(key->id);
	psa_key_id_t made;
	uint8_t existing[64];
	int error = public_key(context, existing);

	/* Mbed TLS overwrites a key that it merely failed to read. */
	if (error != -ENOENT) {
		return error == 0 ? -EEXIST : error;
	}
	return errno_of(psa_generate_key(&attributes, &made));
}

/* PSA takes no extra entropy. A glitched signature is caught when the guard verifies it. */
static int sign(void *context, struct etch_signature *out, const uint8_t digest[32],
		const uint8_t *extra)
{
	const struct etch_psa_key *key = context;
	uint8_t pair[64];
	size_t size = 0;

	(void)extra;
	etch_spare_blocks_begin();

	int error = errno_of(
		psa_sign_hash(key->id, ETCH_PSA_ALGORITHM, digest, 32, pair, sizeof(pair), &size));

	etch_spare_blocks_end();
	if (error == 0) {
		memcpy(out->r, pair, sizeof(out->r));
		memcpy(out->s, &pair[32], sizeof(out->s));
		out->recovery = ETCH_RECOVERY_UNKNOWN;
	}
	return error;
}

void etch_psa_key_open(struct etch_psa_key *key, struct etch_key *out, psa_key_id_t id)
{
	static const struct etch_key_ops ops = {
		.name = "psa",
		.generate = generate,
		.public_key = public_key,
		.sign = sign,
	};

	key->id = id;
	*out = (struct etch_key){.ops = &ops, .context = key};
}
