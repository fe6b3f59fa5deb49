/* The software backend: the key lies in the vault, and Etch's own secp256k1 signs with it. */
#ifndef ETCH_SOFTWARE_KEY_H
#define ETCH_SOFTWARE_KEY_H

#include <etch/key.h>
#include <etch/vault_key.h>

struct etch_software_key {
	const struct etch_vault *vault;
	const struct etch_entropy *entropy;
	struct etch_secp256k1 curve;
	struct etch_vault_key held;
};

/** Touches nothing yet. @p vault and @p entropy must outlive the key. */
void etch_software_key_open(struct etch_software_key *key, struct etch_key *out,
			    const struct etch_vault *vault, const struct etch_entropy *entropy);

#endif
