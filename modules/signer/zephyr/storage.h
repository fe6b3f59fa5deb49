/* The vault of a signer in this image. Kconfig chooses secure_storage.c or plain_storage.c. */
#ifndef ETCH_SIGNER_ZEPHYR_STORAGE_H
#define ETCH_SIGNER_ZEPHYR_STORAGE_H

#include <etch/services.h>

/** Returns 0, or why the storage cannot be used. */
int etch_storage_vault_open(struct etch_vault *out, bool readout_is_protected);

#endif
