/* The devicetree's etch,se05x node, as the account's key. */
#define DT_DRV_COMPAT etch_se05x

#include "session.h"

#include <etch/se05x.h>
#include <etch/zephyr_signer.h>

#include <zephyr/drivers/gpio.h>
#include <zephyr/drivers/i2c.h>
#include <zephyr/kernel.h>

#define OBJECT_ID DT_INST_PROP(0, object_id)
/* Long enough for a run of signatures to share one channel. */
#define IDLE_TIME K_SECONDS(2)
#define EMULATED  DT_NODE_HAS_COMPAT(DT_INST_BUS(0), zephyr_i2c_emul_controller)

BUILD_ASSERT(DT_NUM_INST_STATUS_OKAY(DT_DRV_COMPAT) == 1, "Enable exactly one etch,se05x node.");
BUILD_ASSERT(OBJECT_ID >= 1 && OBJECT_ID <= 0x7bffffff,
	     "The SE05x's object-id must be from 1 to 0x7bffffff: NXP reserves the rest.");

static const struct i2c_dt_spec i2c = I2C_DT_SPEC_INST_GET(0);
static const struct gpio_dt_spec enable = GPIO_DT_SPEC_INST_GET_OR(0, enable_gpios, {0});
static struct etch_se05x chip;
static const struct etch_key_ops *chip_ops;

static int write_bytes(void *context, const uint8_t *bytes, size_t size)
{
	return i2c_write_dt(&i2c, bytes, size);
}

static int read_bytes(void *context, uint8_t *out, size_t size)
{
	return i2c_read_dt(&i2c, out, size);
}

static void sleep_us(void *context, uint32_t duration_us)
{
	/* A sleep would round the guard time up to a tick, many times in each command. */
	if (duration_us >= USEC_PER_MSEC) {
		k_usleep(duration_us);
	} else if (!EMULATED) {
		k_busy_wait(duration_us);
	}
}

static bool powered;

static void set_power(bool on)
{
	gpio_pin_set_dt(&enable, on);
	powered = on;
}

static void power_cycle(void *context)
{
	set_power(false);
	k_msleep(5);
	set_power(true);
	k_msleep(5);
}

static void power_down(struct k_work *work)
{
	etch_se05x_close(&chip);
	set_power(false);
}

static K_WORK_DELAYABLE_DEFINE(idle, power_down);

static void begin_use(void)
{
	static struct k_work_sync sync;

	k_work_cancel_delayable_sync(&idle, &sync);
	if (!powered) {
		power_cycle(NULL);
	}
}

static int end_use(int result)
{
	k_work_schedule(&idle, IDLE_TIME);
	return result;
}

static int generate(void *context)
{
	begin_use();
	return end_use(chip_ops->generate(context));
}

static int public_key(void *context, uint8_t out[64])
{
	begin_use();
	return end_use(chip_ops->public_key(context, out));
}

static int sign(void *context, struct etch_signature *out, const uint8_t digest[32],
		const uint8_t *extra)
{
	begin_use();
	return end_use(chip_ops->sign(context, out, digest, extra));
}

static void power_only_in_use(struct etch_key *key)
{
	static struct etch_key_ops ops;

	chip_ops = key->ops;
	ops = *chip_ops;
	ops.generate = generate;
	ops.public_key = public_key;
	ops.sign = sign;
	key->ops = &ops;
}

static uint64_t now_ms(void *context)
{
	return k_uptime_get();
}

static int init(const struct device *device)
{
	if (!i2c_is_ready_dt(&i2c) || (enable.port != NULL && !gpio_is_ready_dt(&enable))) {
		return -ENODEV;
	}
	return enable.port != NULL ? gpio_pin_configure_dt(&enable, GPIO_OUTPUT_INACTIVE) : 0;
}

DEVICE_DT_INST_DEFINE(0, init, NULL, NULL, NULL, POST_KERNEL, CONFIG_APPLICATION_INIT_PRIORITY,
		      NULL);

int etch_zephyr_key_open(struct etch_key *out, const struct etch_vault *vault,
			 const struct etch_entropy *entropy)
{
	if (!device_is_ready(DEVICE_DT_INST_GET(0))) {
		return -ENODEV;
	}
	memset(&chip, 0, sizeof(chip));
	chip.link.bus = (struct etch_se05x_bus){write_bytes, read_bytes, sleep_us,
						enable.port != NULL ? power_cycle : NULL};
	chip.link.clock.now_ms = now_ms;
	chip.entropy = entropy;
	chip.vault = vault;
	chip.object_id = OBJECT_ID;
	chip.keep_factory_keys = IS_ENABLED(CONFIG_ETCH_SE05X_KEEP_FACTORY_KEYS);
	*out = etch_se05x_key(&chip);
	out->predictable |= EMULATED;
	if (enable.port != NULL) {
		power_only_in_use(out);
	}
	return 0;
}
