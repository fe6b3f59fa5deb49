#include "rlp_format.h"

#include <etch/big_endian.h>

#include <string.h>

static uint8_t *reserve(struct etch_rlp_writer *writer, size_t size)
{
	if (writer->overflow || size > writer->capacity - writer->size) {
		writer->overflow = true;
		return NULL;
	}
	writer->size += size;
	return &writer->buffer[writer->size - size];
}

static size_t prefix_size(size_t size)
{
	size_t count = 1;

	for (size_t rest = size > RLP_SHORT_MAX ? size : 0; rest != 0; rest >>= 8) {
		count++;
	}
	return count;
}

static void write_prefix(uint8_t *out, size_t count, uint8_t kind, size_t size)
{
	out[0] = (uint8_t)(kind + (count == 1 ? size : RLP_SHORT_MAX + count - 1));
	for (; count > 1; size >>= 8) {
		out[--count] = (uint8_t)size;
	}
}

void etch_rlp_put_prefix(struct etch_rlp_writer *writer, uint8_t kind, size_t size)
{
	size_t count = prefix_size(size);
	uint8_t *out = reserve(writer, count);

	if (out != NULL) {
		write_prefix(out, count, kind, size);
	}
}

uint8_t *etch_rlp_put_space(struct etch_rlp_writer *writer, size_t size)
{
	etch_rlp_put_prefix(writer, RLP_STRING, size);
	return reserve(writer, size);
}

void etch_rlp_put_raw(struct etch_rlp_writer *writer, const uint8_t *bytes, size_t size)
{
	uint8_t *out = reserve(writer, size);

	if (out != NULL && size > 0) {
		memcpy(out, bytes, size);
	}
}

void etch_rlp_put_bytes(struct etch_rlp_writer *writer, const uint8_t *bytes, size_t size)
{
	if (size != 1 || bytes[0] >= RLP_STRING) {
		etch_rlp_put_prefix(writer, RLP_STRING, size);
	}
	etch_rlp_put_raw(writer, bytes, size);
}

void etch_rlp_put_integer(struct etch_rlp_writer *writer, const uint8_t *bytes, size_t size)
{
	const uint8_t *end = &bytes[size];

	while (bytes != end && etch_get_be32(bytes) == 0) {
		bytes += 4;
	}
	while (bytes != end && *bytes == 0) {
		bytes++;
	}
	etch_rlp_put_bytes(writer, bytes, (size_t)(end - bytes));
}

void etch_rlp_put_u64(struct etch_rlp_writer *writer, uint64_t value)
{
	uint8_t bytes[8];

	etch_put_be64(bytes, value);
	etch_rlp_put_integer(writer, bytes, sizeof(bytes));
}

void etch_rlp_put_u256(struct etch_rlp_writer *writer, const struct etch_u256 *value)
{
	etch_rlp_put_integer(writer, value->bytes, sizeof(value->bytes));
}

void etch_rlp_end_list(struct etch_rlp_writer *writer, size_t start)
{
	size_t size = writer->size - start;
	size_t count = prefix_size(size);

	if (reserve(writer, count) != NULL) {
		memmove(&writer->buffer[start + count], &writer->buffer[start], size);
		write_prefix(&writer->buffer[start], count, RLP_LIST, size);
	}
}
