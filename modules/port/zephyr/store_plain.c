/* The vault straight in storage_partition, with no settings, NVS or PSA. */
#include "store.h"

#include "partition.h"

#include <etch/error.h>
#include <etch/flash_vault.h>
#include <etch/zephyr_signer.h>

#include <zephyr/storage/flash_map.h>

/* The guard's items start at 1. */
#define CLAIM_ITEM 0

static struct etch_vault vault;

int etch_store_open(void)
{
	static struct etch_storage storage;
	static struct etch_flash_vault state;

	RETURN_IF_ERROR(etch_partition_open(&storage, FIXED_PARTITION_ID(storage_partition)));
	return etch_flash_vault_open(&state, &vault, &storage);
}

void etch_store_load_claim(void *out, size_t size)
{
	(void)vault.get(vault.context, out, size, CLAIM_ITEM);
}

int etch_store_save_claim(const void *claim, size_t size)
{
	return vault.set(vault.context, CLAIM_ITEM, claim, size);
}

int etch_storage_vault_open(struct etch_vault *out, bool readout_is_protected)
{
	*out = vault;
	out->secret = readout_is_protected;
	return vault.get != NULL ? 0 : -ENODEV;
}
