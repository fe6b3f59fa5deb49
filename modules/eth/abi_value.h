/* Reading a C value through its table, for the ABI and for EIP-712. */
#ifndef ETCH_ABI_VALUE_H
#define ETCH_ABI_VALUE_H

#include <etch/abi.h>

#define ABI_WORD_SIZE 32

struct abi_value {
	const struct etch_abi_type *type;
	const void *at;
};

static inline bool abi_has_members(const struct etch_abi_type *type)
{
	return type->kind == ETCH_ABI_FIXED_ARRAY || type->kind == ETCH_ABI_ARRAY ||
	       type->kind == ETCH_ABI_TUPLE;
}

bool etch_abi_is_dynamic(const struct etch_abi_type *type);

/** Finds an array's or a tuple's members. -EINVAL if there are some, at NULL. */
int etch_abi_open(struct etch_abi_level *out, struct abi_value value);
struct abi_value etch_abi_member(const struct etch_abi_level *level, size_t index);

/** Encodes a value that takes one word. -ERANGE if it does not fit, -EINVAL for any other type. */
int etch_abi_word(uint8_t out[ABI_WORD_SIZE], struct abi_value value);

#endif
