/* Hangs in a new way on each boot. The number of readings in the journal says which boot it is. */
#include "port_rig.h"

#include <etch_test.h>
#include <zephyr/settings/settings.h>

static bool backend_hangs;

extern __typeof__(etch_secp256k1_sign) __real_etch_secp256k1_sign;

int __wrap_etch_secp256k1_sign(struct etch_secp256k1 *context, struct etch_signature *out,
			       const uint8_t digest[32], const uint8_t key[32],
			       const uint8_t *extra)
{
	while (backend_hangs) {
		k_sleep(K_FOREVER);
	}
	return __real_etch_secp256k1_sign(context, out, digest, key, extra);
}

static int sign(void)
{
	const struct etch_data message = {.size = 1, .bytes = (const uint8_t *)"x"};
	struct etch_signature signature;

	return etch_sign_message(&signature, &message);
}

TEST_SUITE(watchdog);

TEST(watchdog, restarts_after_each_hang)
{
	struct etch_status status;
	struct etch_identity identity;
	uint8_t first_address[ETCH_ADDRESS_SIZE];

	CHECK_OK(etch_init(NULL, NULL));
	CHECK_OK(rig_provision());
	CHECK_OK(etch_identity(&identity));
	CHECK_OK(etch_record(NULL, "boot", 4));
	CHECK_OK(etch_status(&status));
	switch (status.recorded) {
	case 1:
		settings_save_one("address", identity.address, sizeof(identity.address));
		k_sleep(K_MINUTES(1));
		printk("idle for a minute without a restart\nhanging in the backend\n");
		backend_hangs = true;
		sign();
		break;
	case 2:
		rig_stall_link();
		etch_connect();
		rig_await_stall();
		printk("hanging in the link\n");
		k_sleep(K_FOREVER);
		break;
	case 3:
		printk("hanging with interrupts off\n");
		(void)irq_lock();
		for (;;) {
		}
	default:
		settings_load_one("address", first_address, sizeof(first_address));
		CHECK_BYTES(identity.address, first_address, sizeof(first_address));
		CHECK_OK(sign());
		printk("carried on with %d readings and the same key\n", (int)status.recorded);
	}
}
