/* Keeps the work of the chips' models out of the figures, and counts the bytes sent to them. */
#include "meter.h"

#include <etch/stm32_hash.h>

#include <zephyr/drivers/emul.h>
#include <zephyr/drivers/i2c.h>
#include <zephyr/drivers/i2c_emul.h>

#include "pka_model.h"
#include "se05x_model.h"

/* The context of a metered bus is the model's own bus. */
static uint32_t metered_read(void *context, uint32_t offset)
{
	const struct etch_registers *model = context;

	meter_enter_model();

	uint32_t value = model->read(model->context, offset);

	meter_leave_model(sizeof(value));
	return value;
}

static void metered_write(void *context, uint32_t offset, uint32_t value)
{
	const struct etch_registers *model = context;

	meter_enter_model();
	model->write(model->context, offset, value);
	meter_leave_model(sizeof(value));
}

static void interpose(struct etch_registers *bus, struct etch_registers *model)
{
	*model = *bus;
	*bus = (struct etch_registers){metered_read, metered_write, model};
}

#ifdef CONFIG_ETCH_MODEL_STM32_PKA

static struct etch_pka_bus pka;

static int pka_acquire(void *context)
{
	meter_enter_model();

	int error = pka.acquire(&zephyr_pka_model);

	meter_leave_model(0);
	return error;
}

static void pka_release(void *context)
{
	meter_enter_model();
	pka.release(&zephyr_pka_model);
	meter_leave_model(0);
}

static void pka_wait(void *context, uint32_t limit_ms)
{
	meter_enter_model();
	pka.wait(&zephyr_pka_model, limit_ms);
	meter_leave_model(0);
}

static void attach_pka(void)
{
	struct etch_pka_bus *bus = &zephyr_pka_model.bus;

	pka = *etch_zephyr_pka_bus();
	interpose(&bus->registers, &pka.registers);
	bus->acquire = pka_acquire;
	bus->release = pka_release;
	bus->wait = pka_wait;
}

#endif

#ifdef CONFIG_ETCH_MODEL_SE05X

static int i2c_transfer_metered(const struct emul *target, struct i2c_msg *messages, int count,
				int address)
{
	meter_enter_model();

	uint32_t before = zephyr_se05x_model.bus_bytes;
	int error = target->bus.i2c->api->transfer(target, messages, count, address);

	meter_leave_model(zephyr_se05x_model.bus_bytes - before);
	return error;
}

static void attach_se05x(void)
{
	static struct i2c_emul_api api = {.transfer = i2c_transfer_metered};

	EMUL_DT_GET(DT_NODELABEL(se05x))->bus.i2c->mock_api = &api;
}

#endif

/* A real register, as near as RAM can be. */
static uint32_t cell;
static struct etch_registers direct = {etch_mapped_read, etch_mapped_write, &cell};
static struct etch_registers metered;

static void write_direct(void)
{
	direct.write(direct.context, 0, 0);
}

static void write_metered(void)
{
	metered.write(metered.context, 0, 0);
}

void meter_attach_models(void)
{
	metered = direct;
	interpose(&metered, &direct);
	meter_calibrate_crossing(write_metered, write_direct);

#ifdef CONFIG_ETCH_MODEL_STM32_PKA
	attach_pka();
#endif
#ifdef CONFIG_ETCH_MODEL_STM32_HASH
	static struct etch_registers hash;

	interpose(&etch_zephyr_stm32_hash()->registers, &hash);
#endif
#ifdef CONFIG_ETCH_MODEL_SE05X
	attach_se05x();
#endif
}
