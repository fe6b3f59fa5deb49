/* The signer's vault in a table of the journal's kind. Nothing in it is encrypted. */
#ifndef ETCH_FLASH_VAULT_H
#define ETCH_FLASH_VAULT_H

#include <etch/services.h>
#include <etch/table.h>

/** Each half of the storage must hold the guard's items at their largest, with room to spare. */
#define ETCH_FLASH_VAULT_SIZE_MIN 8192

/** Its members are private. */
struct etch_flash_vault {
	struct etch_table table;
	struct etch_row row;
	bool needs_mount;
};

/**
 * Formats storage that is blank. @p storage must outlive the vault. Fails as etch_table_mount()
 * does, or with:
 *
 * @retval -ENOSPC    The storage is under ETCH_FLASH_VAULT_SIZE_MIN.
 * @retval -ENOTEMPTY It holds something else, such as a key in another kind of storage.
 */
int etch_flash_vault_open(struct etch_flash_vault *vault, struct etch_vault *out,
			  const struct etch_storage *storage);

#endif
