/* tests/eth/differential holds generated bindings to ethers. This is what the encoder refuses. */
#include "etch_test.h"

#include <etch/typed_data.h>

#include <errno.h>

TEST_SUITE(abi);

static struct etch_abi_encoder encoder;
static struct etch_data data;

static const struct etch_abi_type bytes = {.kind = ETCH_ABI_BYTES,
					   .size = sizeof(struct etch_data)};

struct array {
	const void *items;
	size_t count;
};

/* A call with one argument. */
static int encode(const struct etch_abi_type *type, const void *value)
{
	static struct etch_abi_field field;
	static const struct etch_abi_type tuple = {
		.kind = ETCH_ABI_TUPLE, .length = 1, .fields = &field};

	field.type = type;
	return etch_abi_encode(&encoder, &data, (struct etch_span){0}, &tuple, value);
}

TEST(abi, an_integer_must_fit_its_solidity_type)
{
	static const struct etch_abi_type uint24 = {.kind = ETCH_ABI_UINT, .size = 4, .length = 3};
	static const struct etch_abi_type int24 = {.kind = ETCH_ABI_INT, .size = 4, .length = 3};
	static const struct etch_abi_type int72 = {.kind = ETCH_ABI_INT, .size = 32, .length = 9};

	CHECK_OK(encode(&uint24, &(uint32_t){0xffffff}));
	CHECK_EQUAL(encode(&uint24, &(uint32_t){0x1000000}), -ERANGE);
	CHECK_OK(encode(&int24, &(int32_t){-0x800000}));
	CHECK_EQUAL(encode(&int24, &(int32_t){-0x800001}), -ERANGE);
	CHECK_EQUAL(encode(&int24, &(int32_t){0x800000}), -ERANGE);
	CHECK_OK(encode(&int72, &(struct etch_u256){{[23] = 0x7f}}));
	CHECK_EQUAL(encode(&int72, &(struct etch_u256){{[23] = 0x80}}), -ERANGE);
}

TEST(abi, unknown_types_null_items_and_endless_nesting_are_refused)
{
	static const struct etch_abi_type unknown = {.kind = (enum etch_abi_kind)15};
	static const struct etch_abi_type nested = {
		.kind = ETCH_ABI_ARRAY, .size = sizeof(struct array), .item = &nested};
	static const struct etch_abi_field field = {&nested, 0};
	static const struct etch_abi_type typed = {
		.kind = ETCH_ABI_TUPLE, .length = 1, .fields = &field, .signature = ""};
	static const struct array itself = {&itself, 1};
	uint8_t hash[32];

	CHECK_EQUAL(encode(&unknown, &itself), -EINVAL);
	CHECK_EQUAL(encode(&nested, &(struct array){NULL, 1}), -EINVAL);
	CHECK_EQUAL(encode(&bytes, &(struct etch_data){.size = 1}), -EINVAL);
	CHECK_EQUAL(encode(&nested, &itself), -EINVAL);
	CHECK_EQUAL(etch_typed_hash(hash, &typed, &itself), -EINVAL);
}

static int read_sevens(void *context, uint8_t *out, size_t offset, size_t size)
{
	(void)offset;
	memset(out, 7, size);
	return *(const int *)context;
}

TEST(abi, an_argument_may_be_streamed_up_to_the_size_of_a_transaction)
{
	int error = 0;
	struct etch_data large = {
		.size = ETCH_TX_SIZE_MAX - 2 * 32 - 1, .read = read_sevens, .context = &error};
	uint8_t end[2];

	CHECK_OK(encode(&bytes, &large));
	CHECK_EQUAL(data.size, ETCH_TX_SIZE_MAX);
	error = -EXDEV;
	CHECK_EQUAL(etch_data_read(&data, end, data.size - 2, 2), -EXDEV);
	error = 0;
	CHECK_OK(etch_data_read(&data, end, data.size - 2, 2));
	CHECK_HEX(end, 2, "0700");

	large.size += 2;
	CHECK_EQUAL(encode(&bytes, &large), -EMSGSIZE);
	large.size = SIZE_MAX;
	CHECK_EQUAL(encode(&bytes, &large), -EMSGSIZE);
}
