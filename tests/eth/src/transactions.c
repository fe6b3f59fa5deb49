/* tests/eth/differential holds the encodings to ethers. This is what it cannot reach. */
#include "etch_test.h"

#include <etch/tx.h>

#include <errno.h>

TEST_SUITE(transactions);

TEST(transactions, the_example_of_eip_155)
{
	struct etch_tx tx = {.chain_id = 1, .nonce = 9, .gas_limit = 21000};
	struct etch_signature signature = {.recovery = 0};
	uint8_t out[110];

	etch_u256_set(&tx.fee, 20000000000);
	etch_u256_set(&tx.value, 1000000000000000000);
	memset(tx.to, 0x35, sizeof(tx.to));
	CHECK_OK(etch_tx_hash(out, &tx, NULL));
	CHECK_HEX(out, 32, "daf5a779ae972f972197303d7b574746c7ef83eadac0f2791ad23db92e4c8e53");

	test_unhex(signature.r, "28ef61340bd939bc2195fe537567866003e1a15d3c71ff63e1590620aa636276");
	test_unhex(signature.s, "67cbe9d8997f761aecb703304b3800ccf555c9f3dc64214b297fb1966a3b6d83");
	CHECK_EQUAL(etch_tx_size(&tx, &signature), sizeof(out));
	CHECK_OK(etch_tx_encode(out, &tx, &signature, 0, sizeof(out)));
	CHECK_HEX(out, 46,
		  "f86c098504a817c800825208943535353535353535353535353535353535353535880de0b6b3a764"
		  "00008025a028");
	CHECK_EQUAL(etch_tx_encode(out, &tx, &signature, 1, sizeof(out)), -EINVAL);
}

static int read_counted(void *context, uint8_t *out, size_t offset, size_t size)
{
	*(size_t *)context += size;
	for (size_t i = 0; i < size; i++) {
		out[i] = (uint8_t)(offset + i);
	}
	return 0;
}

TEST(transactions, any_window_equals_the_whole_and_reads_only_its_calldata)
{
	static const uint8_t access_list[] = {0xd6, 0x94, [22] = 0xc0};
	const struct etch_signature signature = {.r = {1}, .s = {2}, .recovery = 1};
	size_t read = 0;
	struct etch_tx tx = {
		.type = ETCH_TX_EIP1559,
		.data = {.size = 300, .read = read_counted, .context = &read},
		.access_list = {access_list, sizeof(access_list)},
	};
	uint8_t whole[512];
	uint8_t pieces[512];
	size_t size = etch_tx_size(&tx, &signature);

	CHECK_OK(etch_tx_encode(whole, &tx, &signature, 0, size));
	for (size_t step = 1; step < 70; step += 3) {
		read = 0;
		memset(pieces, 0xee, sizeof(pieces));
		for (size_t at = 0; at < size; at += step) {
			CHECK_OK(etch_tx_encode(&pieces[at], &tx, &signature, at,
						size - at < step ? size - at : step));
		}
		CHECK_BYTES(pieces, whole, size);
		CHECK_EQUAL(read, tx.data.size);
	}
}

TEST(transactions, a_full_rlp_writer_stays_in_its_buffer)
{
	for (size_t capacity = 0; capacity <= 61; capacity++) {
		uint8_t buffer[62] = {0};
		struct etch_rlp_writer writer = ETCH_RLP_WRITER(buffer, capacity);
		uint8_t *space = etch_rlp_put_space(&writer, 55);

		if (space != NULL) {
			memset(space, 1, 55);
		}
		etch_rlp_put_u64(&writer, 0x100);
		etch_rlp_end_list(&writer, 0);
		CHECK_EQUAL(writer.overflow, capacity < 61);
		CHECK_EQUAL(buffer[capacity], 0);
	}
}

TEST(transactions, rlp_integers_must_be_canonical_and_fit)
{
	static const char *const bad[] = {"", "00", "8100", "820001", "850100000000", "c0", "8201"};
	uint8_t bytes[8];

	for (size_t i = 0; i < sizeof(bad) / sizeof(bad[0]); i++) {
		bool failed = false;
		size_t size = test_unhex(bytes, bad[i]);

		CHECK_EQUAL(etch_rlp_get_u32(&ETCH_RLP_READER(bytes, size, &failed)), 0);
		CHECK(failed);
	}
}
