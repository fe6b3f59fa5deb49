#include <etch/sawtooth_client.h>
#include <etch/sha256.h>

#include "etch_test.h"
#include "signer_doubles.h"

#include <errno.h>

/* From sawtooth-sdk 1.2.5, for the first test's key, nonce and payload. */
#define SDK_SIGNER "024bc2a31265153f07e70e0bab08724e6b85e217f8cd628ceb62974247bb493382"
#define SDK_SHA256 "ea8f07d856fbdea1b80ac10466dbf88dc179072d877c7c11cc201b5c472402d6"

static const uint8_t relay_key[32] = {7};
static const uint8_t address[ETCH_ADDRESS_SIZE] = {1};
static struct test_signer device;
static struct etch_sawtooth client;
static uint8_t message[ETCH_MESSAGE_MAX];
static uint8_t signer[ETCH_SAWTOOTH_KEY_SIZE];
static uint8_t id[64];
static uint64_t wake_ms;

static void restart(void)
{
	test_signer_restart(&device);
	etch_sawtooth_open(&client, &device.vault.vault, &device.vault.vault,
			   &device.entropy.entropy);
}

static void start(void)
{
	test_signer_init(&device, 1);
	restart();
	CHECK_EQUAL(etch_sawtooth_queue(&client, "set", "a", 1), -ENOENT);
	CHECK_OK(etch_sawtooth_provision(&client, signer));
}

static size_t step(uint64_t now_ms)
{
	wake_ms = UINT64_MAX;
	return etch_sawtooth_step(&client, message, &wake_ms, now_ms);
}

/* Returns the state after a verdict for the batch whose id is in `id`. */
static int deliver(const uint8_t key[32], uint8_t signed_state, uint8_t state)
{
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(message, sizeof(message));
	uint8_t body[65] = {signed_state};
	uint8_t relay[ETCH_ADDRESS_SIZE];

	memcpy(&body[1], id, sizeof(id));
	etch_rlp_put_u64(&writer, 23);
	etch_rlp_put_u64(&writer, state);
	test_sign_notice(etch_rlp_put_space(&writer, 65), key, "Etch Sawtooth v1\n", address, body,
			 65);
	etch_rlp_end_list(&writer, 0);
	test_address_of(relay, relay_key);
	etch_sawtooth_receive(&client, (struct etch_span){message, writer.size}, address, relay);
	return etch_sawtooth_state(&client, body);
}

static int fill_constant(void *context, uint8_t *out, size_t size)
{
	(void)context;
	memset(out, 0x46, size);
	return 0;
}

static int sign_unhedged(void *context, struct etch_signature *out, const uint8_t digest[32],
			 const uint8_t *extra)
{
	CHECK(extra != NULL);
	return client.key.ops->sign(context, out, digest, NULL);
}

TEST_SUITE(sawtooth);

TEST(sawtooth, a_batch_has_the_bytes_of_the_official_sdk)
{
	static const struct etch_entropy constant = {.fill = fill_constant};
	static const struct etch_key_ops ops = {.sign = sign_unhedged};
	struct etch_sawtooth_seal seal;
	struct etch_sawtooth_tx tx;
	uint8_t payload[ETCH_INTKEY_PAYLOAD_MAX];

	test_signer_init(&device, 1);
	etch_sawtooth_open(&client, &device.vault.vault, &device.vault.vault, &constant);
	CHECK_OK(etch_sawtooth_provision(&client, seal.signer));
	CHECK_HEX(seal.signer, sizeof(seal.signer), SDK_SIGNER);
	CHECK_OK(etch_intkey_tx(&tx, payload, "set", "temperature", 21500));
	CHECK_OK(etch_sawtooth_sign(&(struct etch_key){&ops, client.key.context, false}, &seal, &tx,
				    &constant));
	etch_sha256(message, message, etch_sawtooth_encode(message, &tx, &seal));
	CHECK_HEX(message, 32, SDK_SHA256);
}

TEST(sawtooth, its_key_is_not_the_accounts)
{
	const struct etch_key *account = &device.guard.config.key;
	uint8_t other[64];

	start();
	CHECK_EQUAL(account->ops->public_key(account->context, other), -ENOENT);
	CHECK_OK(account->ops->generate(account->context));
	CHECK_OK(etch_sawtooth_signer(account, other));
	CHECK(memcmp(other, signer, sizeof(signer)) != 0);
	restart();
	CHECK_OK(etch_sawtooth_provision(&client, other));
	CHECK_BYTES(other, signer, sizeof(signer));
}

TEST(sawtooth, bad_requests_are_refused)
{
	start();
	CHECK_EQUAL(etch_sawtooth_queue(&client, "add", "a", 1), -EINVAL);
	CHECK_EQUAL(etch_sawtooth_queue(&client, "set", "", 1), -EINVAL);
	CHECK_EQUAL(etch_sawtooth_queue(&client, "set", "\xff", 1), -EINVAL);
	CHECK_EQUAL(etch_sawtooth_queue(&client, "set", "twenty-one characters", 1), -EINVAL);
	CHECK_EQUAL(step(0), 0);
	CHECK_OK(etch_sawtooth_queue(&client, "set", "a", 1));
	CHECK_EQUAL(etch_sawtooth_queue(&client, "set", "b", 1), -EBUSY);
}

TEST(sawtooth, the_same_bytes_go_again_and_less_often)
{
	static uint8_t first[ETCH_MESSAGE_MAX];

	start();
	CHECK_OK(etch_sawtooth_queue(&client, "inc", "twenty characters...", UINT32_MAX));

	size_t size = step(0);

	CHECK(size > 900);
	memcpy(first, message, size);
	CHECK_EQUAL(step(1999), 0);
	CHECK_EQUAL(step(wake_ms), size);
	CHECK_EQUAL(wake_ms, 6000);
	restart();
	CHECK_EQUAL(step(0), size);
	CHECK_BYTES(message, first, size);
}

TEST(sawtooth, only_the_relays_verdict_on_this_batch_ends_it)
{
	start();
	CHECK_OK(etch_sawtooth_queue(&client, "inc", "a", 1));
	CHECK_EQUAL(etch_sawtooth_state(&client, id), ETCH_SAWTOOTH_PENDING);
	CHECK_EQUAL(deliver((const uint8_t[32]){8}, 2, 2), ETCH_SAWTOOTH_PENDING);
	CHECK_EQUAL(deliver(relay_key, 3, 2), ETCH_SAWTOOTH_PENDING);
	CHECK_EQUAL(deliver(relay_key, 4, 4), ETCH_SAWTOOTH_PENDING);
	CHECK_EQUAL(deliver(relay_key, 2, 2), ETCH_SAWTOOTH_COMMITTED);
	restart();
	CHECK_EQUAL(step(0), 0);
	CHECK_EQUAL(step(0), 0);
	CHECK(wake_ms == UINT64_MAX);
	CHECK_OK(etch_sawtooth_queue(&client, "inc", "a", 1));
	CHECK_EQUAL(deliver(relay_key, 2, 2), ETCH_SAWTOOTH_PENDING);
}

TEST(sawtooth, a_batch_leaves_only_if_it_is_stored)
{
	for (int lands = 0; lands < 2; lands++) {
		start();
		device.vault.cut_at = device.vault.writes + 1;
		device.vault.cut_write_lands = lands;
		CHECK_EQUAL(etch_sawtooth_queue(&client, "inc", "a", 1), -EIO);
		CHECK_EQUAL(step(0) > 0, lands);
	}
}
