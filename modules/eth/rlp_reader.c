#include "rlp_format.h"

#include <etch/big_endian.h>

#include <string.h>

static struct etch_span fail(struct etch_rlp_reader *reader)
{
	/* Never NULL, so that callers may hand it to memcpy and memcmp. */
	static const uint8_t nothing[1];

	*reader->failed = true;
	return (struct etch_span){nothing, 0};
}

bool etch_rlp_more(const struct etch_rlp_reader *reader)
{
	return !*reader->failed && reader->rest.size > 0;
}

static struct etch_span get_body(struct etch_rlp_reader *reader, uint8_t kind)
{
	const uint8_t *bytes = reader->rest.bytes;

	if (!etch_rlp_more(reader) || (bytes[0] >= RLP_LIST) != (kind == RLP_LIST)) {
		return fail(reader);
	}

	bool bare = bytes[0] < RLP_STRING;
	size_t prefix = bare ? 0 : 1;
	size_t size = bare ? 1 : (size_t)(bytes[0] - kind);

	if (size > RLP_SHORT_MAX) {
		prefix += size - RLP_SHORT_MAX;
		if (prefix > 1 + sizeof(size) || prefix > reader->rest.size || bytes[1] == 0) {
			return fail(reader);
		}
		size = 0;
		for (size_t i = 1; i < prefix; i++) {
			size = size << 8 | bytes[i];
		}
		if (size <= RLP_SHORT_MAX) {
			return fail(reader);
		}
	}
	if (size > reader->rest.size - prefix ||
	    (bytes[0] == RLP_STRING + 1 && bytes[1] < RLP_STRING)) {
		return fail(reader);
	}
	reader->rest.bytes += prefix + size;
	reader->rest.size -= prefix + size;
	return (struct etch_span){&bytes[prefix], size};
}

struct etch_rlp_reader etch_rlp_get_list(struct etch_rlp_reader *reader)
{
	return (struct etch_rlp_reader){get_body(reader, RLP_LIST), reader->failed};
}

struct etch_span etch_rlp_get_bytes(struct etch_rlp_reader *reader)
{
	return get_body(reader, RLP_STRING);
}

void etch_rlp_expect_end(struct etch_rlp_reader *reader)
{
	if (etch_rlp_more(reader)) {
		fail(reader);
	}
}

void etch_rlp_get_fixed(struct etch_rlp_reader *reader, uint8_t *out, size_t size)
{
	struct etch_span item = etch_rlp_get_bytes(reader);

	if (item.size == size) {
		memcpy(out, item.bytes, size);
	} else {
		fail(reader);
		memset(out, 0, size);
	}
}

static void get_integer(struct etch_rlp_reader *reader, uint8_t *out, size_t size)
{
	struct etch_span item = etch_rlp_get_bytes(reader);

	if (item.size > size || (item.size > 0 && item.bytes[0] == 0)) {
		item = fail(reader);
	}
	memset(out, 0, size - item.size);
	memcpy(&out[size - item.size], item.bytes, item.size);
}

uint32_t etch_rlp_get_u32(struct etch_rlp_reader *reader)
{
	uint8_t bytes[4];

	get_integer(reader, bytes, sizeof(bytes));
	return etch_get_be32(bytes);
}

uint64_t etch_rlp_get_u64(struct etch_rlp_reader *reader)
{
	uint8_t bytes[8];

	get_integer(reader, bytes, sizeof(bytes));
	return etch_get_be64(bytes);
}

void etch_rlp_get_u256(struct etch_rlp_reader *reader, struct etch_u256 *out)
{
	get_integer(reader, out->bytes, sizeof(out->bytes));
}
