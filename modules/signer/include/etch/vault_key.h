/* A private key in the vault, for backends that sign with one that firmware holds. */
#ifndef ETCH_VAULT_KEY_H
#define ETCH_VAULT_KEY_H

#include <etch/services.h>

/** Draws a key and stores it. -EEXIST if there is one, or the vault's or the entropy's error. */
int etch_vault_key_generate(const struct etch_vault *vault, const struct etch_entropy *entropy);

/** -ENOENT if there is none, -ENOTSUP if it is damaged, or the vault's error. Wipe @p out. */
int etch_vault_key_load(const struct etch_vault *vault, uint8_t out[32]);

#endif
