/* Written by `etch bindgen`. To change it, run that again. */
/* clang-format off */
#ifndef TURNSTILE_BINDINGS_H
#define TURNSTILE_BINDINGS_H

#include <etch/abi.h>
#include <etch/typed_data.h>

struct turnstile_gates_args {
	uint8_t device[20];
};

struct turnstile_gates_result {
	uint32_t payments;
	uint8_t last_payer[20];
};

static const struct etch_abi_type turnstile_type_address = {
	.kind = ETCH_ABI_ADDRESS,
	.size = sizeof(uint8_t [20]),
};

static const struct etch_abi_field turnstile_fields_gates_args[] = {
	{&turnstile_type_address, offsetof(struct turnstile_gates_args, device)},
};

static const struct etch_abi_type turnstile_type_gates_args = {
	.kind = ETCH_ABI_TUPLE,
	.size = sizeof(struct turnstile_gates_args),
	.length = 1,
	.fields = turnstile_fields_gates_args,
};

static const struct etch_abi_type turnstile_type_uint32 = {
	.kind = ETCH_ABI_UINT,
	.size = sizeof(uint32_t),
	.length = 4,
};

static const struct etch_abi_field turnstile_fields_gates_result[] = {
	{&turnstile_type_uint32, offsetof(struct turnstile_gates_result, payments)},
	{&turnstile_type_address, offsetof(struct turnstile_gates_result, last_payer)},
};

static const struct etch_abi_type turnstile_type_gates_result = {
	.kind = ETCH_ABI_TUPLE,
	.size = sizeof(struct turnstile_gates_result),
	.length = 2,
	.fields = turnstile_fields_gates_result,
};

/** gates(address), 0x56ac0cc2. Fails as etch_abi_encode() does. */
static inline int turnstile_encode_gates(
	struct etch_abi_encoder *encoder,
	struct etch_data *out,
	const struct turnstile_gates_args *args)
{
	static const uint8_t selector[] = {0x56, 0xac, 0x0c, 0xc2};
	const struct etch_span code = {selector, sizeof(selector)};

	return etch_abi_encode(encoder, out, code, &turnstile_type_gates_args, args);
}

/** What gates(address) returns: (uint32,address). Fails as etch_abi_decode() does. */
static inline int turnstile_decode_gates(
	struct turnstile_gates_result *out,
	struct etch_span result)
{
	return etch_abi_decode(out, &turnstile_type_gates_result, result, NULL, 0);
}

#endif
