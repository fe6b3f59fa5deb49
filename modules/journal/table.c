#include <etch/table.h>

#include "record.h"

#define LABEL_SIZE 4

/* Longer than any stretch among rows that looks erased, such as the gap that a mount leaves. */
#define BLOCK_SIZE 256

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

static int find_bank(struct etch_table *table, const struct etch_storage *storage)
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
	return 0;
}

/* Where the bank's erased tail begins, if no stray bit lies in that tail. */
static int bisect_end(const struct etch_table *table, uint32_t *out)
{
	uint32_t start = rows_start(table);
	uint32_t low = 0;
	uint32_t high = (bank_end(table) - start + BLOCK_SIZE - 1) / BLOCK_SIZE;

	for (*out = start; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		uint32_t from = start + middle * BLOCK_SIZE;
		uint32_t to =
			from + BLOCK_SIZE < bank_end(table) ? from + BLOCK_SIZE : bank_end(table);
		uint32_t erased;

		RETURN_IF_ERROR(etch_record_erased_from(table->storage, &erased, from, to));
		if (erased == from) {
			high = middle;
		} else {
			low = middle + 1;
			*out = erased;
		}
	}
	return 0;
}

int etch_table_mount(struct etch_table *table, const struct etch_storage *storage)
{
	uint32_t end;
	uint32_t bisected;

	RETURN_IF_ERROR(find_bank(table, storage));
	if (table->generation == 0) {
		return 0;
	}
	RETURN_IF_ERROR(etch_record_erased_from(storage, &end, rows_start(table), bank_end(table)));
	RETURN_IF_ERROR(bisect_end(table, &bisected));

	/* The last row may end in bytes that look erased, or be torn: leave it all its room. */
	table->offset = end + etch_record_span(storage, ETCH_TABLE_ROW_MAX);

	/* A peek would miss rows that follow a stray bit, so the next goes to the other bank. */
	if (table->offset > bank_end(table) || bisected != end) {
		table->offset = bank_end(table);
	}
	return 0;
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

int etch_table_peek(struct etch_row *out, const struct etch_storage *storage)
{
	struct etch_table table;
	uint32_t unit = ETCH_RECORD_ALIGNMENT(storage->write_size);
	uint32_t span_max = etch_record_span(storage, ETCH_TABLE_ROW_MAX);
	uint32_t end;

	RETURN_IF_ERROR(find_bank(&table, storage));
	RETURN_IF_ERROR(table.generation == 0 ? -EBADMSG : bisect_end(&table, &end));

	/* Bytes within a row may pass for a header, and claim any size. */
	table.offset = end + span_max < bank_end(&table) ? end + span_max : bank_end(&table);
	for (uint32_t back = unit; back <= span_max && back <= end - rows_start(&table);
	     back += unit) {
		int error = etch_table_get(&table, out, end - back);

		if (error != -EBADMSG) {
			return error == 0 && etch_record_span(storage, out->size) < back ? -EBADMSG
											 : error;
		}
	}
	return -EBADMSG;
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
