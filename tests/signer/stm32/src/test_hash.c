#include "etch_test.h"
#include "hash_model.h"

#include <errno.h>

TEST_SUITE(stm32_hash);

static struct hash_model model;

static void check_fips_example(void)
{
	uint8_t digest[32] = "abc";

	CHECK_OK(etch_stm32_hash_digest(&model.peripheral, digest, digest, 3));
	CHECK_HEX(digest, 32, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
	CHECK(model.violation == NULL);
}

TEST(stm32_hash, each_length_and_alignment_equals_software)
{
	const struct etch_hasher *software = &etch_hasher_sha256;
	uint8_t message[200], digest[32], expected[32];
	uint64_t random = 1;

	test_random_bytes(&random, message, sizeof(message));
	hash_model_init(&model, ETCH_STM32_HASH_SHA256_F4);
	for (size_t size = 0; size <= sizeof(message); size++) {
		const uint8_t *data = &message[sizeof(message) - size];

		CHECK_OK(etch_stm32_hash_digest(&model.peripheral, digest, data, size));
		CHECK_OK(software->digest(software->context, expected, data, size));
		CHECK_BYTES(digest, expected, sizeof(digest));
	}
	check_fips_example();
}

TEST(stm32_hash, a_stuck_peripheral_times_out_and_then_recovers)
{
	uint8_t digest[32] = {0};

	hash_model_init(&model, ETCH_STM32_HASH_SHA256_U5);
	check_fips_example();
	model.stuck = true;
	CHECK_EQUAL(etch_stm32_hash_digest(&model.peripheral, digest, digest, 7), -ETIMEDOUT);
	model.stuck = false;
	check_fips_example();
}
