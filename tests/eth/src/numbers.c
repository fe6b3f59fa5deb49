#include "etch_test.h"

#include <etch/address.h>
#include <etch/hex.h>
#include <etch/u256.h>

#include <errno.h>

#define ONES "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"

TEST_SUITE(numbers);

/* The expected values are Python's. */
TEST(numbers, arithmetic_carries_across_every_word)
{
	struct etch_u256 a;
	struct etch_u256 b;

	test_unhex(a.bytes, "0000000000000000fedcba9876543210ffffffffffffffff0123456789abcdef");
	CHECK(etch_u256_multiply(&b, &a, 0xfffffffe00000003));
	CHECK_HEX(b.bytes, 32, "fedcba96789abce30fedcba762fc9632012345698765431cf01234589d0369cd");
	CHECK(etch_u256_divide(&b, &b, 0x8000000100000007) == 0x123465c028f53c17);
	CHECK_HEX(b.bytes, 32, "0000000000000001fdb97528f5c28f5854321060acf134ce0da73bed7e4b2b1a");
	CHECK_EQUAL(etch_u256_divide(&b, &a, 86400000), 22979055);
	CHECK(etch_u256_subtract(&b, &a, &b));
	CHECK_HEX(b.bytes, 32, "0000000000000000fedcba66f90f216e8d7017d5ef834993502207eb06a7db82");
}

TEST(numbers, overflow_is_reported)
{
	struct etch_u256 most;
	struct etch_u256 one;
	struct etch_u256 out;

	etch_u256_set_signed(&most, -1);
	etch_u256_set(&one, 1);
	CHECK_HEX(most.bytes, 32, ONES);
	CHECK(etch_u256_compare(&most, &one) > 0 && etch_u256_compare(&one, &most) < 0);
	CHECK(!etch_u256_add(&out, &most, &one) && etch_u256_is_zero(&out));
	CHECK(!etch_u256_subtract(&out, &one, &most));
	CHECK(etch_u256_multiply(&out, &most, 1));
	CHECK(!etch_u256_multiply(&out, &most, 2));
	CHECK(!etch_u256_multiply(&out, &(struct etch_u256){{[3] = 1}}, 1ULL << 32));
}

TEST(numbers, division_undoes_multiplication)
{
	uint64_t random = 1;

	for (int round = 0; round < 1000; round++) {
		uint64_t divisor = test_random(&random) >> round % 64 | 1;
		struct etch_u256 a;
		struct etch_u256 b;
		struct etch_u256 rest;

		test_random_bytes(&random, a.bytes, sizeof(a));

		uint64_t remainder = etch_u256_divide(&b, &a, divisor);

		etch_u256_set(&rest, remainder);
		CHECK(remainder < divisor);
		CHECK(etch_u256_multiply(&b, &b, divisor) && etch_u256_add(&b, &b, &rest));
		CHECK_EQUAL(etch_u256_compare(&a, &b), 0);
	}
}

TEST(numbers, hex_takes_whole_bytes_and_nothing_else)
{
	static const char *const bad[] = {"0", "0x1", "g0", "0G", "@0", "0`", " 00 ", "\x10\x19"};
	uint8_t out[2];

	CHECK_EQUAL(etch_hex_decode(out, sizeof(out), "0xaF09"), 2);
	CHECK_HEX(out, 2, "af09");
	CHECK_EQUAL(etch_hex_decode(out, sizeof(out), ""), 0);
	CHECK_EQUAL(etch_hex_decode(out, sizeof(out), "000000"), -EMSGSIZE);
	for (size_t i = 0; i < sizeof(bad) / sizeof(bad[0]); i++) {
		CHECK_EQUAL(etch_hex_decode(out, sizeof(out), bad[i]), -EINVAL);
	}
}

TEST(numbers, addresses_have_the_checksums_of_eip_55)
{
	static const char *const examples[] = {
		"0x52908400098527886E0F7030069857D2E4169EE7",
		"0xde709f2102306220921060314715629080e2fb77",
		"0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed",
		"0xfB6916095ca1df60bB79Ce92cE3Ea74c37c5d359",
	};

	for (size_t i = 0; i < sizeof(examples) / sizeof(examples[0]); i++) {
		uint8_t address[ETCH_ADDRESS_SIZE];
		char text[ETCH_ADDRESS_TEXT_SIZE];

		test_unhex(address, &examples[i][2]);
		etch_address_format(text, address);
		CHECK(strcmp(text, examples[i]) == 0);
	}
}
