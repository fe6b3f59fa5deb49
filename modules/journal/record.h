/* Checksummed records in flash, which the log and the table are both made of. */
#ifndef ETCH_JOURNAL_RECORD_H
#define ETCH_JOURNAL_RECORD_H

#include <etch/error.h>
#include <etch/storage.h>

#include <errno.h>
#include <string.h>

#include <stdbool.h>

#define JOURNAL_FORMAT 2

enum record_type {
	RECORD_SECTOR = 1,
	RECORD_ENTRY = 2,
	RECORD_COUNTED_ENTRY = 3,
	RECORD_BANK = 4,
	RECORD_ROW = 5,
};

struct record {
	enum record_type type;
	uint32_t key;
	uint16_t size;
};

static inline void put_le32(uint8_t *out, uint32_t value)
{
	out[0] = (uint8_t)value;
	out[1] = (uint8_t)(value >> 8);
	out[2] = (uint8_t)(value >> 16);
	out[3] = (uint8_t)(value >> 24);
}

static inline uint32_t get_le32(const uint8_t *bytes)
{
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline void put_le64(uint8_t *out, uint64_t value)
{
	put_le32(out, (uint32_t)value);
	put_le32(&out[4], (uint32_t)(value >> 32));
}

static inline uint64_t get_le64(const uint8_t *bytes)
{
	return get_le32(bytes) | (uint64_t)get_le32(&bytes[4]) << 32;
}

bool etch_record_fits_geometry(const struct etch_storage *storage);

static inline uint32_t etch_record_span(const struct etch_storage *storage, size_t size)
{
	return ETCH_RECORD_SPAN((uint32_t)size, storage->write_size);
}

/** Writes, then reads back. -EIO if the flash holds something else. */
int etch_record_write(const struct etch_storage *storage, uint32_t offset,
		      const struct record *record, const uint8_t *payload);

/**
 * Checks the record at @p offset, and copies its payload if that fits.
 *
 * @retval -EBADMSG No whole record starts there and ends by @p limit.
 */
int etch_record_read(const struct etch_storage *storage, struct record *out, uint8_t *payload,
		     size_t capacity, uint32_t offset, uint32_t limit);

/**
 * Moves @p offset over anything torn or damaged to the next whole record, and reads it.
 *
 * @retval -ENOENT There is none before @p limit.
 */
int etch_record_find(const struct etch_storage *storage, struct record *out, uint8_t *payload,
		     size_t capacity, uint32_t *offset, uint32_t limit);

/** Finds where the erased tail of @p start to @p limit begins. */
int etch_record_erased_from(const struct etch_storage *storage, uint32_t *out, uint32_t start,
			    uint32_t limit);

/* A label opens a sector or a bank. It holds the format and the geometry, and is kept twice. */
#define LABEL_SIZE_MAX 52

struct label_kind {
	enum record_type type;
	uint8_t sizes[JOURNAL_FORMAT]; /* Of its fields, in each format from 1. */
};

uint32_t etch_label_span(const struct etch_storage *storage, size_t size);

/** Writes in the latest format. */
int etch_label_write(const struct etch_storage *storage, uint32_t offset,
		     const struct label_kind *kind, const uint8_t *fields);

/**
 * Reads as many fields as the label's format has, and returns that format.
 *
 * @retval -EBADMSG There is no label.
 * @retval -ENOTSUP It is of a later format.
 * @retval -EXDEV   It is of another kind, or was written with another geometry.
 */
int etch_label_read(const struct etch_storage *storage, uint8_t *fields, uint32_t offset,
		    const struct label_kind *kind);

#endif
