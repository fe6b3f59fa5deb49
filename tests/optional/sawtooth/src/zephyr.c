/* The real port, with the test at the far end of its link. Its key is under a passphrase. */
#include "etch_test.h"
#include "signer_doubles.h"

#include <etch/etch.h>
#include <etch/frame.h>
#include <etch/zephyr_passphrase.h>
#include <etch/zephyr_sawtooth.h>

#include <zephyr/drivers/serial/uart_emul.h>

static const struct device *const uart = DEVICE_DT_GET(DT_CHOSEN(etch_link_uart));

static void put(void *unused, const uint8_t *bytes, size_t size)
{
	uart_emul_put_rx_data(uart, bytes, size);
}

static int count_batches_sent(const uint8_t address[ETCH_ADDRESS_SIZE])
{
	static struct etch_frame_reader reader;
	uint8_t byte;
	int count = 0;

	while (uart_emul_get_tx_data(uart, &byte, 1) == 1) {
		struct etch_span frame = etch_frame_read(&reader, address, byte);

		count += frame.size > 900 && frame.bytes[3] == 5;
	}
	return count;
}

TEST_SUITE(sawtooth_port);

TEST(sawtooth_port, a_batch_goes_up_the_link_until_its_verdict_comes_down)
{
	static const uint8_t relay_key[32] = {7};
	static uint8_t encoded[ETCH_POLICY_SIZE_MAX];
	struct etch_policy policy;
	struct etch_identity identity;
	uint8_t key[ETCH_SAWTOOTH_KEY_SIZE];
	uint8_t body[65] = {ETCH_SAWTOOTH_COMMITTED};
	uint8_t verdict[6 + 65] = {0xf8, 69, 23, ETCH_SAWTOOTH_COMMITTED, 0xb8, 65};

	test_policy_init(&policy);
	test_address_of(policy.terms.relay, relay_key);
	CHECK_OK(etch_init(NULL, NULL));
	CHECK_EQUAL(etch_sawtooth_key(key), -EACCES);
	CHECK_OK(etch_passphrase_set("twelve bytes", 12));
	CHECK_OK(etch_provision(encoded, test_policy_encode(encoded, &policy)));
	CHECK_OK(etch_identity(&identity));
	CHECK_OK(etch_sawtooth_key(key));
	CHECK_OK(etch_sawtooth_send("set", "temperature", 21500));
	k_sleep(K_SECONDS(3));
	CHECK_EQUAL(count_batches_sent(identity.address), 2);

	CHECK_EQUAL(etch_sawtooth_status(&body[1]), ETCH_SAWTOOTH_PENDING);
	test_sign_notice(&verdict[6], relay_key, "Etch Sawtooth v1\n", identity.address, body, 65);
	etch_frame_write(put, NULL, identity.address, verdict, sizeof(verdict));
	k_sleep(K_SECONDS(10));
	CHECK_EQUAL(etch_sawtooth_status(&body[1]), ETCH_SAWTOOTH_COMMITTED);
	CHECK_EQUAL(count_batches_sent(identity.address), 0);
}
