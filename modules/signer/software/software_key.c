#include <etch/software_key.h>

#include <etch/vault_key.h>
#include <etch/wipe.h>

static int load(struct etch_software_key *key)
{
	uint8_t seed[32];

	if (key->loaded) {
		return 0;
	}

	int error = etch_vault_key_load(key->vault, key->secret);

	if (error == 0) {
		error = key->entropy->fill(key->entropy->context, seed, sizeof(seed));
	}
	if (error == 0) {
		etch_secp256k1_seed(&key->curve, seed);
		key->loaded = true;
	}
	etch_wipe(seed, sizeof(seed));
	return error;
}

/* After a fault, neither the key in RAM nor the blinding can be trusted. */
static int reload_after(struct etch_software_key *key, int error)
{
	key->loaded = error == 0;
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
	int error = load(key);

	if (error == 0) {
		error = etch_secp256k1_public_key(&key->curve, out, key->secret);
	}
	return reload_after(key, error);
}

static int sign(void *context, struct etch_signature *out, const uint8_t digest[32],
		const uint8_t *extra)
{
	struct etch_software_key *key = context;
	int error = load(key);

	if (error == 0) {
		error = etch_secp256k1_sign(&key->curve, out, digest, key->secret, extra);
	}
	return reload_after(key, error);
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
