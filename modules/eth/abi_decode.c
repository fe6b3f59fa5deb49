/* Takes what Solidity's own decoder takes: any offsets within the data, and no stray bits. */
#include "abi_value.h"

#include <etch/big_endian.h>
#include <etch/error.h>

#include <errno.h>

#define ITEM_ALIGNMENT sizeof(uint64_t)

/* What is left of the caller's memory for the items of dynamic arrays. */
struct room {
	uint8_t *next;
	size_t size;
};

static int decode(struct room *room, uint8_t *out, const struct etch_abi_type *type,
		  struct etch_span data, size_t depth);

static struct etch_span after(struct etch_span data, size_t offset)
{
	return (struct etch_span){&data.bytes[offset], data.size - offset};
}

static const struct etch_abi_type *member_type(const struct etch_abi_type *type, size_t index)
{
	return type->kind == ETCH_ABI_TUPLE ? type->fields[index].type : type->item;
}

/* What a member takes among its siblings: all of it if it is static, or else an offset. */
static size_t head_size(const struct etch_abi_type *type)
{
	size_t size = 0;

	if (!abi_has_members(type) || etch_abi_is_dynamic(type)) {
		return ABI_WORD_SIZE;
	}
	for (size_t i = 0; i < type->length; i++) {
		size += head_size(member_type(type, i));
	}
	return size;
}

/* Reads an offset or a length from the first word. */
static int get_number(size_t *out, struct etch_span data)
{
	static const uint8_t zeros[ABI_WORD_SIZE - sizeof(uint32_t)];

	if (data.size < ABI_WORD_SIZE || memcmp(data.bytes, zeros, sizeof(zeros)) != 0) {
		return -EBADMSG;
	}
	*out = etch_get_be32(&data.bytes[sizeof(zeros)]);
	return 0;
}

static void put_integer(uint8_t *out, size_t size, const uint8_t word[ABI_WORD_SIZE])
{
	bool is_reversed = size <= sizeof(uint64_t) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

	for (size_t i = 0; i < size; i++) {
		out[is_reversed ? size - 1 - i : i] = word[ABI_WORD_SIZE - size + i];
	}
}

static int decode_word(uint8_t *out, const struct etch_abi_type *type, struct etch_span data)
{
	uint8_t again[ABI_WORD_SIZE];

	if (type->size > ABI_WORD_SIZE) {
		return -EINVAL;
	}
	if (data.size < ABI_WORD_SIZE) {
		return -EBADMSG;
	}
	if (type->kind == ETCH_ABI_BOOL) {
		*(bool *)out = data.bytes[ABI_WORD_SIZE - 1] != 0;
	} else if (type->kind == ETCH_ABI_FIXED_BYTES) {
		memcpy(out, data.bytes, type->size);
	} else if (type->kind == ETCH_ABI_ADDRESS) {
		memcpy(out, &data.bytes[ABI_WORD_SIZE - type->size], type->size);
	} else {
		put_integer(out, type->size, data.bytes);
	}

	/* The encoder knows which words each type allows. */
	int error = etch_abi_word(again, (struct abi_value){type, out});

	if (error == -EINVAL) {
		return error;
	}
	return error == 0 && memcmp(again, data.bytes, ABI_WORD_SIZE) == 0 ? 0 : -EBADMSG;
}

static int decode_bytes(struct etch_data *out, struct etch_span data)
{
	size_t size;

	RETURN_IF_ERROR(get_number(&size, data));
	data = after(data, ABI_WORD_SIZE);
	if (size > data.size - data.size % ABI_WORD_SIZE) {
		return -EBADMSG;
	}
	*out = (struct etch_data){.size = size, .bytes = data.bytes};
	return 0;
}

static int decode_members(struct room *room, uint8_t *out, const struct etch_abi_type *type,
			  size_t count, struct etch_span data, size_t depth)
{
	size_t head = 0;

	if (depth == ETCH_ABI_DEPTH) {
		return -EINVAL;
	}
	for (size_t i = 0; i < count; i++) {
		const struct etch_abi_type *member = member_type(type, i);
		size_t place =
			type->kind == ETCH_ABI_TUPLE ? type->fields[i].offset : i * member->size;
		size_t offset = head;

		if (etch_abi_is_dynamic(member)) {
			RETURN_IF_ERROR(get_number(&offset, after(data, head)));
		}
		if (offset > data.size) {
			return -EBADMSG;
		}
		RETURN_IF_ERROR(decode(room, &out[place], member, after(data, offset), depth + 1));
		head += head_size(member);
	}
	return 0;
}

static uint8_t *take(struct room *room, size_t count, size_t item_size)
{
	size_t gap = -(uintptr_t)room->next % ITEM_ALIGNMENT;

	if (gap > room->size || count > (room->size - gap) / item_size) {
		return NULL;
	}

	uint8_t *items = &room->next[gap];

	room->next += gap + count * item_size;
	room->size -= gap + count * item_size;
	return items;
}

static int decode_array(struct room *room, uint8_t *out, const struct etch_abi_type *type,
			struct etch_span data, size_t depth)
{
	size_t item_head = head_size(type->item);
	struct {
		uint8_t *items;
		size_t count;
	} array = {0};

	if (item_head == 0 || type->item->size == 0) {
		return -EINVAL;
	}
	RETURN_IF_ERROR(get_number(&array.count, data));
	data = after(data, ABI_WORD_SIZE);
	if (array.count > data.size / item_head) {
		return -EBADMSG;
	}
	if (array.count > 0) {
		array.items = take(room, array.count, type->item->size);
		if (array.items == NULL) {
			return -ENOMEM;
		}
	}
	memcpy(out, &array, sizeof(array));
	return decode_members(room, array.items, type, array.count, data, depth);
}

static int decode(struct room *room, uint8_t *out, const struct etch_abi_type *type,
		  struct etch_span data, size_t depth)
{
	switch (type->kind) {
	case ETCH_ABI_BYTES:
		return decode_bytes((struct etch_data *)out, data);
	case ETCH_ABI_ARRAY:
		return decode_array(room, out, type, data, depth);
	case ETCH_ABI_FIXED_ARRAY:
	case ETCH_ABI_TUPLE:
		return decode_members(room, out, type, type->length, data, depth);
	default:
		return decode_word(out, type, data);
	}
}

int etch_abi_decode(void *out, const struct etch_abi_type *type, struct etch_span data, void *items,
		    size_t items_size)
{
	struct room room = {items, items_size};
	int error = -EINVAL;

	if (type->kind == ETCH_ABI_TUPLE) {
		error = data.size == 0 ? -ENODATA : decode(&room, out, type, data, 0);
	}
	if (error != 0) {
		memset(out, 0, type->size);
	}
	return error;
}
