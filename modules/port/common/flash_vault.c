/*
 * An item takes one to four rows, and counts once its last row is written.
 * docs/firmware/smallest.md has the format.
 */
#include <etch/flash_vault.h>

#include <etch/error.h>
#include <etch/wipe.h>

#include <errno.h>
#include <string.h>

#define ROWS_MAX 4

/* A row's key, from its lowest bit: its position, whether it is the last, a version, the item. */
#define POSITION_MASK 3U
#define LAST          4U
#define VERSION_SHIFT 3
#define VERSION_MASK  0x1fffffU
#define ITEM_SHIFT    24

#define LABELS_SIZE(storage) ETCH_TABLE_BANK_SIZE(0, (storage)->write_size)

/* Where a version starts makes it unlike any other in the bank, even one that a power cut ended. */
static uint32_t next_version(const struct etch_table *table, uint32_t item)
{
	return item << ITEM_SHIFT | (table->offset / 4 & VERSION_MASK) << VERSION_SHIFT;
}

/* Gives the last row's key for the newest version of the lowest item from @p item on. */
static int find(struct etch_flash_vault *vault, uint32_t *out, uint32_t item)
{
	struct etch_row *row = &vault->row;
	int error;

	*out = 0;
	for (row->place = 0; (error = etch_table_next(&vault->table, row)) == 0;) {
		uint32_t other = row->key >> ITEM_SHIFT;

		if ((row->key & LAST) && other >= item &&
		    (*out == 0 || other <= *out >> ITEM_SHIFT)) {
			*out = row->key;
		}
	}
	return error == -ENOENT && *out != 0 ? 0 : error;
}

/* Reads one row of the version that ends with @p last. */
static int load(struct etch_flash_vault *vault, uint32_t last, uint32_t position)
{
	uint32_t key = position == (last & POSITION_MASK)
			       ? last
			       : (last & ~(LAST | POSITION_MASK)) | position;
	int error;

	vault->row.place = 0;
	do {
		error = etch_table_next(&vault->table, &vault->row);
	} while (error == 0 && vault->row.key != key);
	return error == -ENOENT ? -EBADMSG : error;
}

static int read_item(struct etch_flash_vault *vault, uint8_t *out, size_t capacity, uint8_t item)
{
	size_t size = 0;
	uint32_t last;

	RETURN_IF_ERROR(find(vault, &last, item));
	if (last >> ITEM_SHIFT != item) {
		return -ENOENT;
	}
	for (uint32_t position = 0; position <= (last & POSITION_MASK); position++) {
		RETURN_IF_ERROR(load(vault, last, position));
		if (vault->row.size > capacity - size) {
			return -EMSGSIZE;
		}
		memcpy(&out[size], vault->row.bytes, vault->row.size);
		size += vault->row.size;
	}
	return (int)size;
}

static int put_item(struct etch_table *table, struct etch_row *row, uint8_t item,
		    const uint8_t *bytes, size_t size)
{
	uint32_t key = next_version(table, item);

	do {
		row->size = size < ETCH_TABLE_ROW_MAX ? size : ETCH_TABLE_ROW_MAX;
		memcpy(row->bytes, bytes, row->size);
		bytes += row->size;
		size -= row->size;
		row->key = key++ | (size == 0 ? LAST : 0);
		RETURN_IF_ERROR(etch_table_put(table, row));
	} while (size > 0);
	return 0;
}

/* A lost row is left out, so that the item is still seen to be damaged. */
static int copy_item(struct etch_flash_vault *vault, struct etch_table *fresh, uint32_t last)
{
	uint32_t version = next_version(fresh, last >> ITEM_SHIFT);

	for (uint32_t position = 0; position <= (last & POSITION_MASK); position++) {
		int error = load(vault, last, position);

		if (error != -EBADMSG) {
			RETURN_IF_ERROR(error);
			vault->row.key = version | (vault->row.key & (LAST | POSITION_MASK));
			RETURN_IF_ERROR(etch_table_put(fresh, &vault->row));
		}
	}
	return 0;
}

static int write_item(struct etch_flash_vault *vault, uint8_t item, const uint8_t *bytes,
		      size_t size)
{
	int error = put_item(&vault->table, &vault->row, item, bytes, size);
	struct etch_table fresh;
	uint32_t last;

	if (error != -ENOSPC) {
		return error;
	}
	RETURN_IF_ERROR(etch_table_change_bank(&vault->table, &fresh));
	for (uint32_t from = 0; (error = find(vault, &last, from)) == 0;
	     from = (last >> ITEM_SHIFT) + 1) {
		RETURN_IF_ERROR(last >> ITEM_SHIFT == item ? 0 : copy_item(vault, &fresh, last));
	}
	if (error != -ENOENT) {
		return error;
	}
	RETURN_IF_ERROR(put_item(&fresh, &vault->row, item, bytes, size));
	RETURN_IF_ERROR(etch_table_commit(&fresh));
	vault->table = fresh;
	return 0;
}

/* A write that failed may have landed. */
static int recover(struct etch_flash_vault *vault)
{
	if (vault->needs_mount) {
		RETURN_IF_ERROR(etch_table_mount(&vault->table, vault->table.storage));
		vault->needs_mount = vault->table.generation == 0;
	}
	return vault->needs_mount ? -EIO : 0;
}

static int get(void *context, uint8_t *out, size_t capacity, uint8_t item)
{
	struct etch_flash_vault *vault = context;

	RETURN_IF_ERROR(recover(vault));

	int result = read_item(vault, out, capacity, item);

	etch_wipe(&vault->row, sizeof(vault->row));
	return result;
}

static int set(void *context, uint8_t item, const uint8_t *bytes, size_t size)
{
	struct etch_flash_vault *vault = context;

	RETURN_IF_ERROR(size > ROWS_MAX * ETCH_TABLE_ROW_MAX ? -ENOSPC : recover(vault));

	int error = write_item(vault, item, bytes, size);

	etch_wipe(&vault->row, sizeof(vault->row));
	vault->needs_mount = error != 0;
	return error;
}

/* All bytes have one value, but for the first labels, which a power cut may have torn. */
static int check_blank(const struct etch_table *table)
{
	const struct etch_storage *storage = table->storage;
	uint32_t bank_size = etch_table_bank_size(table);
	uint8_t first;

	RETURN_IF_ERROR(storage->read(storage->context, &first, 0, 1));
	for (uint32_t offset = 1; offset < 2 * bank_size; offset++) {
		uint8_t byte;

		offset += offset == bank_size ? LABELS_SIZE(storage) : 0;
		RETURN_IF_ERROR(storage->read(storage->context, &byte, offset, 1));
		if (byte != first) {
			return -ENOTEMPTY;
		}
	}
	return 0;
}

int etch_flash_vault_open(struct etch_flash_vault *vault, struct etch_vault *out,
			  const struct etch_storage *storage)
{
	struct etch_table *table = &vault->table;
	struct etch_table fresh;

	*out = (struct etch_vault){.get = get, .set = set, .context = vault};
	vault->needs_mount = false;
	RETURN_IF_ERROR(etch_table_mount(table, storage));
	if (2 * etch_table_bank_size(table) < ETCH_FLASH_VAULT_SIZE_MIN) {
		return -ENOSPC;
	}
	if (table->generation > 0) {
		return 0;
	}
	RETURN_IF_ERROR(check_blank(table));
	RETURN_IF_ERROR(etch_table_change_bank(table, &fresh));
	RETURN_IF_ERROR(etch_table_commit(&fresh));
	*table = fresh;
	return 0;
}
