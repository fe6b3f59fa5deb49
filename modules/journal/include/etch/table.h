/*
 * Small rows that are rewritten often, in one of two flash banks. A row's latest copy counts.
 * Each is kept twice, so that damage to one copy loses nothing.
 */
#ifndef ETCH_TABLE_H
#define ETCH_TABLE_H

#include <etch/storage.h>

#define ETCH_TABLE_ROW_MAX 196

/** The bank that holds @p rows rows of the largest size. */
#define ETCH_TABLE_BANK_SIZE(rows, write_size)                                                     \
	(2 * ETCH_RECORD_SPAN(12, write_size) +                                                    \
	 (rows)*2 * ETCH_RECORD_SPAN(ETCH_TABLE_ROW_MAX, write_size))

struct etch_table {
	const struct etch_storage *storage;
	uint32_t generation; /* Its lowest bit is the bank. 0: the storage is blank. */
	uint32_t offset;
};

struct etch_row {
	uint32_t key;
	uint32_t place; /**< Where it lies, until the next change of bank. Never 0. */
	size_t size;
	uint8_t bytes[ETCH_TABLE_ROW_MAX];
};

/*
 * All of these may also return the storage's errors. After one from a write, mount again.
 */

/** Writes nothing. Fails as etch_log_mount() does. */
int etch_table_mount(struct etch_table *table, const struct etch_storage *storage);

/**
 * Reads the row that was put last, and little else. -EBADMSG if that is torn or there is none.
 * After damage it may give an earlier row, so mount the table before writing or relying on it.
 */
int etch_table_peek(struct etch_row *out, const struct etch_storage *storage);

uint32_t etch_table_bank_size(const struct etch_table *table);

/** Steps through every copy, oldest first, from a row whose place is 0. -ENOENT at the end. */
int etch_table_next(const struct etch_table *table, struct etch_row *row);

/** -EBADMSG if the copy at @p place is damaged: step through again to find its twin. */
int etch_table_get(const struct etch_table *table, struct etch_row *out, uint32_t place);

/** Sets the row's place. -ENOSPC if the bank is full, or the storage blank: change bank. */
int etch_table_put(struct etch_table *table, struct etch_row *row);

/** Erases the other bank and gives it as @p fresh. Put the live rows there, then commit it. */
int etch_table_change_bank(const struct etch_table *table, struct etch_table *fresh);
int etch_table_commit(const struct etch_table *fresh);

#endif
