#include "record.h"

#include <etch/crc32.h>

/* Header: size (2), type, a check on those three, key (4), CRC (4); little-endian. */
#define HEADER_SIZE   ETCH_RECORD_HEADER_SIZE
#define CRC_OFFSET    8
#define STAGE_SIZE    128
#define PIECE_SIZE    64
#define GEOMETRY_SIZE 8

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static uint32_t alignment(const struct etch_storage *storage)
{
	return ETCH_RECORD_ALIGNMENT(storage->write_size);
}

/* Lets a scan pass over garbage, and over erased flash of either value, without a CRC. */
static uint8_t header_check(const uint8_t *header)
{
	return header[0] ^ header[1] ^ header[2] ^ 0x5a;
}

/* The offset goes in, so that a copy of a record inside a payload is not a record. */
static uint32_t header_crc(const uint8_t *header, uint32_t offset)
{
	return etch_crc32(offset, header, CRC_OFFSET);
}

bool etch_record_fits_geometry(const struct etch_storage *storage)
{
	uint32_t unit = storage->write_size;

	return unit != 0 && unit <= ETCH_WRITE_SIZE_MAX && (unit & (unit - 1)) == 0 &&
	       storage->sector_size >= ETCH_SECTOR_SIZE_MIN &&
	       storage->sector_size % alignment(storage) == 0 && storage->sector_count >= 2 &&
	       storage->sector_count <= INT32_MAX / storage->sector_size;
}

static int write_checked(const struct etch_storage *storage, uint32_t offset, const uint8_t *bytes,
			 size_t size)
{
	uint8_t piece[PIECE_SIZE];
	int error = storage->write(storage->context, offset, bytes, size);

	for (size_t done = 0; error == 0 && done < size; done += sizeof(piece)) {
		size_t length = smaller(size - done, sizeof(piece));

		error = storage->read(storage->context, piece, offset + (uint32_t)done, length);
		if (error == 0 && memcmp(piece, &bytes[done], length) != 0) {
			error = -EIO;
		}
	}
	return error == -EBADMSG ? -EIO : error;
}

int etch_record_write(const struct etch_storage *storage, uint32_t offset,
		      const struct record *record, const uint8_t *payload)
{
	_Alignas(8) uint8_t stage[STAGE_SIZE];
	uint32_t end = offset + etch_record_span(storage, record->size);
	size_t filled = HEADER_SIZE;
	size_t left = record->size;

	put_le32(stage, record->size | (uint32_t)record->type << 16);
	stage[3] = header_check(stage);
	put_le32(&stage[4], record->key);
	put_le32(&stage[CRC_OFFSET], etch_crc32(header_crc(stage, offset), payload, left));

	for (; offset < end; offset += STAGE_SIZE, filled = 0) {
		size_t size = smaller(end - offset, STAGE_SIZE);
		size_t taken = smaller(left, size - filled);

		memcpy(&stage[filled], &payload[record->size - left], taken);
		memset(&stage[filled + taken], storage->erased, size - filled - taken);
		left -= taken;
		RETURN_IF_ERROR(write_checked(storage, offset, stage, size));
	}
	return 0;
}

int etch_record_read(const struct etch_storage *storage, struct record *out, uint8_t *payload,
		     size_t capacity, uint32_t offset, uint32_t limit)
{
	uint8_t header[HEADER_SIZE];
	uint8_t piece[PIECE_SIZE];

	if (offset + HEADER_SIZE > limit) {
		return -EBADMSG;
	}
	RETURN_IF_ERROR(storage->read(storage->context, header, offset, sizeof(header)));
	out->size = (uint16_t)get_le32(header);
	out->type = (enum record_type)header[2];
	out->key = get_le32(&header[4]);
	if (header[3] != header_check(header) ||
	    etch_record_span(storage, out->size) > limit - offset) {
		return -EBADMSG;
	}

	uint32_t crc = header_crc(header, offset);
	uint8_t *buffer = out->size <= capacity ? payload : piece;
	size_t step = out->size <= capacity ? capacity : sizeof(piece);

	for (size_t done = 0; done < out->size; done += step) {
		size_t length = smaller(out->size - done, step);

		RETURN_IF_ERROR(storage->read(storage->context, buffer,
					      offset + HEADER_SIZE + (uint32_t)done, length));
		crc = etch_crc32(crc, buffer, length);
	}
	return crc == get_le32(&header[CRC_OFFSET]) ? 0 : -EBADMSG;
}

int etch_record_find(const struct etch_storage *storage, struct record *out, uint8_t *payload,
		     size_t capacity, uint32_t *offset, uint32_t limit)
{
	for (; *offset < limit; *offset += alignment(storage)) {
		int error = etch_record_read(storage, out, payload, capacity, *offset, limit);

		if (error != -EBADMSG) {
			return error;
		}
	}
	return -ENOENT;
}

int etch_record_erased_from(const struct etch_storage *storage, uint32_t *out, uint32_t start,
			    uint32_t limit)
{
	uint8_t piece[PIECE_SIZE];
	uint32_t unit = alignment(storage);

	while (limit > start) {
		uint32_t size = (uint32_t)smaller(limit - start, sizeof(piece));
		int error = storage->read(storage->context, piece, limit - size, size);

		if (error == -EBADMSG) {
			break;
		}
		RETURN_IF_ERROR(error);
		for (; size > 0 && piece[size - 1] == storage->erased; size--) {
			limit--;
		}
		if (size > 0) {
			break;
		}
	}
	*out = (limit + unit - 1) & ~(unit - 1);
	return 0;
}

uint32_t etch_label_span(const struct etch_storage *storage, size_t size)
{
	return 2 * etch_record_span(storage, GEOMETRY_SIZE + size);
}

int etch_label_write(const struct etch_storage *storage, uint32_t offset,
		     const struct label_kind *kind, const uint8_t *fields)
{
	uint8_t payload[GEOMETRY_SIZE + LABEL_SIZE_MAX];
	size_t size = kind->sizes[JOURNAL_FORMAT - 1];
	struct record label = {kind->type, JOURNAL_FORMAT, (uint16_t)(GEOMETRY_SIZE + size)};

	put_le32(payload, storage->sector_size);
	put_le32(&payload[4], storage->sector_count);
	memcpy(&payload[GEOMETRY_SIZE], fields, size);
	RETURN_IF_ERROR(etch_record_write(storage, offset, &label, payload));
	return etch_record_write(storage, offset + etch_label_span(storage, size) / 2, &label,
				 payload);
}

int etch_label_read(const struct etch_storage *storage, uint8_t *fields, uint32_t offset,
		    const struct label_kind *kind)
{
	uint8_t payload[GEOMETRY_SIZE + LABEL_SIZE_MAX] = {0};
	uint32_t limit = offset + storage->sector_size;
	struct record label;
	int error = etch_record_read(storage, &label, payload, sizeof(payload), offset, limit);

	/* Where the second copy lies depends on the format. */
	for (size_t i = 0; error == -EBADMSG && i < JOURNAL_FORMAT; i++) {
		uint32_t second = offset + etch_label_span(storage, kind->sizes[i]) / 2;

		error = etch_record_read(storage, &label, payload, sizeof(payload), second, limit);
	}
	RETURN_IF_ERROR(error);
	if (label.type != kind->type) {
		return -EXDEV;
	}
	if (label.key == 0 || label.key > JOURNAL_FORMAT) {
		return -ENOTSUP;
	}

	size_t size = kind->sizes[label.key - 1];

	if (label.size != GEOMETRY_SIZE + size || get_le32(payload) != storage->sector_size ||
	    get_le32(&payload[4]) != storage->sector_count) {
		return -EXDEV;
	}
	memcpy(fields, &payload[GEOMETRY_SIZE], size);
	return (int)label.key;
}
