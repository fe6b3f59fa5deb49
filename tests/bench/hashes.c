/* Expected values are from ethers and noble-hashes. */
#include <etch/hash.h>

#include "etch_test.h"
#include "meter.h"

static void measure(const char *operation, const struct etch_hasher *hasher, const char *expected)
{
	struct meter meter = {0};
	uint8_t data[100];
	uint8_t hash[ETCH_HASH_SIZE];

	memset(data, 0xa5, sizeof(data));
	meter_start(&meter);
	hasher->digest(hasher->context, hash, data, sizeof(data));
	meter_stop(&meter);
	CHECK_HEX(hash, sizeof(hash), expected);
	meter_report(&meter, operation, 1);
}

TEST(bench, hashes)
{
	measure("keccak-100", &etch_hasher_keccak256,
		"b0e129f8cc58f05bf2449400c5081032f154bd92a86ef2a3aa878415a019631a");
	measure("sha256-100", &etch_hasher_sha256,
		"5e498f40183fa6673a92397f6a8ff071fb0ee8175c8e326727668aa02ff43838");
	measure("blake2b-100", &etch_hasher_blake2b256,
		"cacc3ac685a69a321d2519745288d21f097bae5033e7f865ff8d3ff65cc1fc77");
}
