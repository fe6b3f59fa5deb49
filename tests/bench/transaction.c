/* A Notary commit, from its fields to raw bytes, with a hedged signature. */
#include <etch/tx.h>

#include "etch_test.h"
#include "meter.h"
#include "subject.h"

/* What ethers would sign for these fields. */
#define UNSIGNED_HASH "4dd824f3d3650b7391b624008fb10d612a57f0651657538f4668722654523084"

static struct etch_tx tx = {
	.type = ETCH_TX_EIP1559, .chain_id = 11155111, .nonce = 1000, .gas_limit = 30000};
static const uint8_t key[32] = {0x46, [31] = 0x46};
static struct etch_signature signature;
static uint8_t raw[256];
static size_t raw_size;

static void make_transaction(void)
{
	static const uint8_t extra[32] = {1};
	uint8_t digest[32];

	CHECK_OK(etch_tx_hash(digest, &tx, NULL));
	CHECK(subject_sign(&signature, digest, key, extra));
	raw_size = etch_tx_size(&tx, &signature);
	CHECK_OK(etch_tx_encode(raw, &tx, &signature, 0, raw_size));
}

TEST(bench, transaction)
{
	static uint8_t calldata[68];
	struct meter meter = {0};
	uint8_t digest[32];
	uint8_t public_key[64];

	memset(calldata, 0xa5, sizeof(calldata));
	test_unhex(calldata, "e3ce094d");
	memset(tx.to, 0xc0, sizeof(tx.to));
	tx.data = (struct etch_data){.size = sizeof(calldata), .bytes = calldata};
	etch_u256_set(&tx.tip, 1500000000);
	etch_u256_set(&tx.fee, 30000000000);
	subject_seed(calldata);

	meter_start(&meter);
	make_transaction();
	meter_stop(&meter);

	test_unhex(digest, UNSIGNED_HASH);
	CHECK(subject_keygen(public_key, key) && subject_verify(&signature, digest, public_key));
	CHECK_BYTES(&raw[raw_size - 32], signature.s, 32);
	meter_report(&meter, "transaction", 1);
	meter_stack("transaction", make_transaction);
}
