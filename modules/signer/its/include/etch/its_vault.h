/* The vault on PSA Internal Trusted Storage: Zephyr's secure storage, or TF-M's. */
#ifndef ETCH_ITS_VAULT_H
#define ETCH_ITS_VAULT_H

#include <etch/services.h>

/** Item n has this uid plus n. */
#define ETCH_ITS_UID_BASE 0x2e7c4000U

void etch_its_vault_open(struct etch_vault *out, bool secret);

#endif
