/* A private key in the vault, for backends that sign with one that firmware holds. */
#ifndef ETCH_VAULT_KEY_H
#define ETCH_VAULT_KEY_H

#include <etch/services.h>

/** Draws a key and stores it. -EEXIST if there is one, or the vault's or the entropy's error. */
int etch_vault_key_generate(const struct etch_vault *vault, const struct etch_entropy *entropy);

/** A key in RAM, where a bit may flip. Zeros stand for none. */
struct etch_vault_key {
	uint8_t secret[32];
	uint32_t checksum;
};

/** -ENOENT if there is none, -ENOTSUP if it is damaged, or the vault's error. Wipe @p out. */
int etch_vault_key_load(const struct etch_vault *vault, struct etch_vault_key *out);

/** Whether the key is loaded, and still as it was. */
bool etch_vault_key_intact(const struct etch_vault_key *key);

/**
 * Ends each use of the key, which gave @p error. Returns that, or -EFAULT if the key has changed.
 * After a failure it wipes the result, and the key, which must then be loaded again.
 */
int etch_vault_key_finish(struct etch_vault_key *key, void *result, size_t size, int error);

#endif
