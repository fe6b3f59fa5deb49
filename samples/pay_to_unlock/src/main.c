/* Unlocks once for each payment that the Turnstile contract has counted for this device. */
#include "turnstile.h"

#include <etch/etch.h>
#include <etch/hex.h>

#include <zephyr/kernel.h>
#include <zephyr/settings/settings.h>

/* Another contract counts from zero again. */
#define SERVED_KEY "served/" CONFIG_TURNSTILE_CONTRACT

static uint8_t contract[ETCH_ADDRESS_SIZE];
static uint32_t served;

static void unlock(uint32_t payment)
{
	printk("unlocked for payment %u\n", payment);
}

static int read_gate(struct turnstile_gates_result *out, const uint8_t device[ETCH_ADDRESS_SIZE])
{
	struct turnstile_gates_args args;
	struct etch_abi_encoder encoder;
	uint8_t buffer[64];
	struct etch_query query = {.to = contract, .buffer = buffer, .capacity = sizeof(buffer)};

	memcpy(args.device, device, sizeof(args.device));

	int error = turnstile_encode_gates(&encoder, &query.data, &args);

	if (error == 0) {
		error = etch_query(&query, K_MINUTES(1));
	}
	return error == 0 ? turnstile_decode_gates(out, query.result) : error;
}

static int serve_payments(const uint8_t device[ETCH_ADDRESS_SIZE])
{
	struct turnstile_gates_result gate;
	int error = read_gate(&gate, device);

	while (error == 0 && served < gate.payments) {
		uint32_t next = served + 1;

		/* Saved first, so that cutting the power never buys a second unlock. */
		error = settings_save_one(SERVED_KEY, &next, sizeof(next));
		if (error == 0) {
			served = next;
			unlock(next);
		}
	}
	return error;
}

static int start(void)
{
	if (etch_hex_decode(contract, sizeof(contract), CONFIG_TURNSTILE_CONTRACT) !=
	    sizeof(contract)) {
		return -EINVAL;
	}

	int error = etch_init(NULL, NULL);

	if (error != 0) {
		return error;
	}

	/* A count that cannot be read is not zero. */
	ssize_t size = settings_load_one(SERVED_KEY, &served, sizeof(served));

	return size == 0 || size == -ENOENT || size == sizeof(served) ? 0 : -EIO;
}

int main(void)
{
	struct etch_identity identity;
	struct etch_u256 balance;
	int error = start();

	if (error != 0) {
		printk("cannot start: %d\n", error);
		return 0;
	}
	while (etch_identity(&identity) != 0) {
		k_sleep(K_SECONDS(1));
	}
	if (etch_balance(&balance, K_MINUTES(1)) == 0) {
		printk("the device has %s ether\n", etch_u256_is_zero(&balance) ? "no" : "some");
	}
	for (;;) {
		error = serve_payments(identity.address);
		if (error != 0) {
			printk("cannot check for payments: %d\n", error);
		}
		k_sleep(K_MSEC(CONFIG_TURNSTILE_PERIOD_MS));
	}
}
