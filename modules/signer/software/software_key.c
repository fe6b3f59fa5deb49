#include <etch/software_key.h>

#include <etch/error.h>
#include <etch/wipe.h>

/* A fault wipes the key, so the blinding is then seeded anew too. */
static int load(struct etch_software_key *key)
{
	uint8_t seed[32];

	if (etch_vault_key_intact(&key->held)) {
		return 0;
	}
	RETURN_IF_ERROR(etch_vault_key_load(key->vault, &key->held));

	int error = key->entropy->fill(key->entropy->context, seed, sizeof(seed));

	if (error == 0) {
		etch_secp256k1_seed(&key->curve, seed);
	} else {
		etch_wipe(&key->held, sizeof(key->held));
	}
	etch_wipe(seed, sizeof(seed));
	return error;
}

static int generate(void *context)
{
	const struct etch_software_key *key = context;

	return etch_vault_key_generate(key->vault, key->entropy);
}

static int public_key(void *context, uint8_t out[64])
{
	struct etch_software_key *key = context;

	RETURN_IF_ERROR(load(key));

	int error = etch_secp256k1_public_key(&key->curve, out, key->held.secret);

	return etch_vault_key_finish(&key->held, out, 64, error);
}

static int sign(void *context, struct etch_signature *out, const uint8_t digest[32],
		const uint8_t *extra)
{
	struct etch_software_key *key = context;

	RETURN_IF_ERROR(load(key));

	int error = etch_secp256k1_sign(&key->curve, out, digest, key->held.secret, extra);

	return etch_vault_key_finish(&key->held, out, sizeof(*out), error);
}

void etch_software_key_open(struct etch_software_key *key, struct etch_key *out,
			    const struct etch_vault *vault, const struct etch_entropy *entropy)
{
	static const struct etch_key_ops ops = {
		.name = "software",
		.generate = generate,
		.public_key = public_key,
		.sign = sign,
	};

	*key = (struct etch_software_key){.vault = vault, .entropy = entropy};
	*out = (struct etch_key){.ops = &ops, .context = key};
}
