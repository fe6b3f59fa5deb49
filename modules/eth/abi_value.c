#include "abi_value.h"

#include <etch/big_endian.h>

#include <errno.h>

bool etch_abi_is_dynamic(const struct etch_abi_type *type)
{
	for (size_t i = 0; type->kind == ETCH_ABI_TUPLE && i < type->length; i++) {
		if (etch_abi_is_dynamic(type->fields[i].type)) {
			return true;
		}
	}
	return type->kind == ETCH_ABI_BYTES || type->kind == ETCH_ABI_ARRAY ||
	       (type->kind == ETCH_ABI_FIXED_ARRAY && etch_abi_is_dynamic(type->item));
}

int etch_abi_open(struct etch_abi_level *out, struct abi_value value)
{
	struct {
		const void *items;
		size_t count;
	} array = {value.at, value.type->length};

	if (value.type->kind == ETCH_ABI_ARRAY) {
		memcpy(&array, value.at, sizeof(array));
	}
	*out = (struct etch_abi_level){
		.type = value.type, .values = array.items, .count = array.count};
	return array.items == NULL && array.count > 0 ? -EINVAL : 0;
}

struct abi_value etch_abi_member(const struct etch_abi_level *level, size_t index)
{
	const struct etch_abi_type *type = level->type;

	if (type->kind == ETCH_ABI_TUPLE) {
		return (struct abi_value){type->fields[index].type,
					  &level->values[type->fields[index].offset]};
	}
	return (struct abi_value){type->item, &level->values[index * type->item->size]};
}

/* Puts the C value, big-endian, at the end of the word. */
static bool copy_integer(uint8_t out[ABI_WORD_SIZE], const void *value, size_t size)
{
	uint8_t *low = &out[ABI_WORD_SIZE - sizeof(uint64_t)];

	switch (size) {
	case sizeof(uint8_t):
		etch_put_be64(low, *(const uint8_t *)value);
		return true;
	case sizeof(uint16_t):
		etch_put_be64(low, *(const uint16_t *)value);
		return true;
	case sizeof(uint32_t):
		etch_put_be64(low, *(const uint32_t *)value);
		return true;
	case sizeof(uint64_t):
		etch_put_be64(low, *(const uint64_t *)value);
		return true;
	case sizeof(struct etch_u256):
		memcpy(out, value, size);
		return true;
	default:
		return false;
	}
}

static int integer_word(uint8_t out[ABI_WORD_SIZE], struct abi_value value)
{
	const struct etch_abi_type *type = value.type;

	if (type->length == 0 || type->length > type->size ||
	    !copy_integer(out, value.at, type->size)) {
		return -EINVAL;
	}

	size_t held_from = ABI_WORD_SIZE - type->size;
	size_t allowed_from = ABI_WORD_SIZE - type->length;
	uint8_t sign = type->kind == ETCH_ABI_INT && out[allowed_from] >= 0x80 ? 0xff : 0;

	memset(out, sign, held_from);
	for (size_t i = held_from; i < allowed_from; i++) {
		if (out[i] != sign) {
			return -ERANGE;
		}
	}
	return 0;
}

int etch_abi_word(uint8_t out[ABI_WORD_SIZE], struct abi_value value)
{
	memset(out, 0, ABI_WORD_SIZE);
	switch (value.type->kind) {
	case ETCH_ABI_BOOL:
		out[ABI_WORD_SIZE - 1] = *(const bool *)value.at;
		return 0;
	case ETCH_ABI_UINT:
	case ETCH_ABI_INT:
		return integer_word(out, value);
	case ETCH_ABI_ADDRESS:
		memcpy(&out[ABI_WORD_SIZE - ETCH_ADDRESS_SIZE], value.at, ETCH_ADDRESS_SIZE);
		return 0;
	case ETCH_ABI_FIXED_BYTES:
		if (value.type->length > ABI_WORD_SIZE) {
			return -EINVAL;
		}
		memcpy(out, value.at, value.type->length);
		return 0;
	default:
		return -EINVAL;
	}
}
