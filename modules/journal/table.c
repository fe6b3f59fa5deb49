#include <etch/table.h>

#include "record.h"

#define LABEL_SIZE 4

static const struct label_kind bank_label = {RECORD_BANK, {LABEL_SIZE, LABEL_SIZE}};

uint32_t etch_table_bank_size(const struct etch_table *table)
{
	return table->storage->sector_count / 2 * table->storage->sector_size;
}

static uint32_t bank_start(const struct etch_table *table)
{
	return table->generation % 2 * etch_table_bank_size(table);
}

static uint32_t bank_end(const struct etch_table *table)
{
	return bank_start(table) + etch_table_bank_size(table);
}

static uint32_t rows_start(const struct etch_table *table)
{
	return bank_start(table) + etch_label_span(table->storage, LABEL_SIZE);
}

int etch_table_mount(struct etch_table *table, const struct etch_storage *storage)
{
	*table = (struct etch_table){.storage = storage};
	if (!etch_record_fits_geometry(storage)) {
		return -EINVAL;
	}
	for (uint32_t bank = 0; bank < 2; bank++) {
		uint8_t label[LABEL_SIZE];
		int format = etch_label_read(storage, label, bank * etch_table_bank_size(table),
					     &bank_label);

		if (format > 0 && get_le32(label) > table->generation) {
			table->generation = get_le32(label);
		} else if (format < 0 && format != -EBADMSG) {
			return format;
		}
	}
	if (table->generation == 0) {
		return 0;
	}

	int error = etch_record_erased_from(storage, &table->offset, rows_start(table),
					    bank_end(table));

	/* The last row may end in bytes that look erased, or be torn: leave it all its room. */
	table->offset += etch_record_span(storage, ETCH_TABLE_ROW_MAX);
	table->offset = table->offset < bank_end(table) ? table->offset : bank_end(table);
	return error;
}

/* Nothing else is ever written in a bank, but a checksum is all that says so. */
static int accept(struct etch_row *row, const struct record *record)
{
	if (record->type != RECORD_ROW || record->size > sizeof(row->bytes)) {
		return -EXDEV;
	}
	row->key = record->key;
	row->size = record->size;
	return 0;
}

int etch_table_next(const struct etch_table *table, struct etch_row *row)
{
	struct record record;

	row->place = row->place == 0 ? rows_start(table)
				     : row->place + etch_record_span(table->storage, row->size);

	RETURN_IF_ERROR(etch_record_find(table->storage, &record, row->bytes, sizeof(row->bytes),
					 &row->place, table->offset));
	return accept(row, &record);
}

int etch_table_get(const struct etch_table *table, struct etch_row *out, uint32_t place)
{
	struct record record;

	out->place = place;
	RETURN_IF_ERROR(etch_record_read(table->storage, &record, out->bytes, sizeof(out->bytes),
					 place, table->offset));
	return accept(out, &record);
}

int etch_table_put(struct etch_table *table, struct etch_row *row)
{
	struct record record = {RECORD_ROW, row->key, (uint16_t)row->size};
	uint32_t span = etch_record_span(table->storage, row->size);

	if (table->generation == 0 || 2 * span > bank_end(table) - table->offset) {
		return -ENOSPC;
	}
	for (int copy = 0; copy < 2; copy++) {
		row->place = table->offset;
		table->offset += span;
		RETURN_IF_ERROR(etch_record_write(table->storage, row->place, &record, row->bytes));
	}
	return 0;
}

int etch_table_change_bank(const struct etch_table *table, struct etch_table *fresh)
{
	const struct etch_storage *storage = table->storage;

	*fresh = (struct etch_table){.storage = storage, .generation = table->generation + 1};
	fresh->offset = rows_start(fresh);
	return storage->erase(storage->context, bank_start(fresh), etch_table_bank_size(fresh));
}

int etch_table_commit(const struct etch_table *fresh)
{
	uint8_t label[LABEL_SIZE];

	put_le32(label, fresh->generation);
	return etch_label_write(fresh->storage, bank_start(fresh), &bank_label, label);
}
