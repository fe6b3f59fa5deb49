/* Results of any type: what decodes lies in bounds, and comes back the same through the encoder. */
#include "fuzzer.h"
#include "etch_test.h"

#include <etch/abi.h>

#include <errno.h>
#include <stdlib.h>

#define TYPES_MAX   64
#define MEMBERS_MAX 3
#define DEPTH_MAX   4
#define WORDS_MAX   48
#define WORD_SIZE   32

static struct etch_span input;
static struct etch_abi_type types[TYPES_MAX];
static struct etch_abi_field fields[TYPES_MAX][MEMBERS_MAX];
static size_t type_count;

static uint8_t take_byte(void)
{
	if (input.size == 0) {
		return 0;
	}
	input.size--;
	return *input.bytes++;
}

static void make_leaf(struct etch_abi_type *type, uint8_t choice)
{
	size_t length = 1 + choice % WORD_SIZE;

	switch (type->kind) {
	case ETCH_ABI_BOOL:
		type->size = sizeof(bool);
		break;
	case ETCH_ABI_ADDRESS:
		type->size = ETCH_ADDRESS_SIZE;
		break;
	case ETCH_ABI_BYTES:
		type->size = sizeof(struct etch_data);
		break;
	case ETCH_ABI_FIXED_BYTES:
		type->size = type->length = length;
		break;
	default:
		type->length = length;
		for (type->size = 1; type->size < length;) {
			type->size *= type->size == sizeof(uint64_t) ? 4 : 2;
		}
	}
}

static const struct etch_abi_type *make_type(uint8_t kind, size_t depth)
{
	struct etch_abi_field *members = fields[type_count];
	struct etch_abi_type *type = &types[type_count++];
	uint8_t choice = take_byte();

	kind %= depth == DEPTH_MAX - 1 ? ETCH_ABI_BYTES + 1 : ETCH_ABI_TUPLE + 1;
	*type = (struct etch_abi_type){.kind = (enum etch_abi_kind)kind};
	if (kind <= ETCH_ABI_BYTES) {
		make_leaf(type, choice);
		return type;
	}
	type->length = 1 + choice % MEMBERS_MAX;
	if (kind != ETCH_ABI_TUPLE) {
		type->item = make_type(take_byte(), depth + 1);
		type->size = kind == ETCH_ABI_ARRAY ? sizeof(struct etch_span)
						    : type->length * type->item->size;
		return type;
	}
	type->fields = members;
	for (size_t i = 0; i < type->length; i++) {
		members[i] = (struct etch_abi_field){make_type(take_byte(), depth + 1), type->size};
		type->size += (members[i].type->size + 7) & ~(size_t)7;
	}
	return type;
}

/* Most words of a real result are small numbers or offsets, which chance would seldom give. */
static size_t make_result(uint8_t out[WORDS_MAX * WORD_SIZE])
{
	size_t cut = take_byte();
	size_t size = 0;

	for (; input.size > 0 && size < WORDS_MAX * WORD_SIZE; size += WORD_SIZE) {
		uint8_t style = take_byte();
		uint32_t number = style & 1 ? (uint32_t)(style >> 3) * WORD_SIZE : style >> 3;

		memset(&out[size], style & 2 ? 0xff : 0, WORD_SIZE);
		out[size + WORD_SIZE - 2] = (uint8_t)(number >> 8);
		out[size + WORD_SIZE - 1] = (uint8_t)number;
		if (style & 4) {
			size_t place = take_byte() % WORD_SIZE;

			out[size + place] = take_byte();
		}
	}
	return cut < WORD_SIZE && cut < size ? size - cut : size;
}

static size_t encode(uint8_t *out, const struct etch_abi_type *type, const void *value)
{
	struct etch_abi_encoder encoder;
	struct etch_data data;
	int error = etch_abi_encode(&encoder, &data, (struct etch_span){0}, type, value);

	/* Many offsets may name one long string. */
	if (error == -EMSGSIZE) {
		return 0;
	}
	CHECK_OK(error);
	CHECK_OK(etch_data_read(&data, out, 0, data.size));
	return data.size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static uint8_t first[ETCH_TX_SIZE_MAX];
	static uint8_t second[ETCH_TX_SIZE_MAX];

	input = (struct etch_span){data, size};
	type_count = 0;

	const struct etch_abi_type *type = make_type(ETCH_ABI_TUPLE, 0);
	size_t items_size = 8 * (size_t)take_byte() + size % 8;
	size_t result_size = make_result(first);
	/* Each from the heap, so that ASan knows where it ends. */
	uint8_t *result = malloc(result_size + (result_size == 0));
	uint8_t *items = malloc(items_size + 1);
	uint8_t *value = malloc(type->size);

	memcpy(result, first, result_size);

	int error = etch_abi_decode(value, type, (struct etch_span){result, result_size}, &items[1],
				    items_size);
	size_t encoded = error == 0 ? encode(first, type, value) : 0;

	CHECK(error == 0 || error == -EBADMSG || error == -ENOMEM || error == -ENODATA);
	if (encoded > 0) {
		CHECK_OK(etch_abi_decode(value, type, (struct etch_span){first, encoded}, &items[1],
					 items_size));
		CHECK_EQUAL(encode(second, type, value), encoded);
		CHECK_BYTES(first, second, encoded);
	}
	free(result);
	free(items);
	free(value);
	return 0;
}
