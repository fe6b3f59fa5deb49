/* The SE05x model as a Zephyr I2C emulator. Its memory lasts as long as the host's settings. */
#define DT_DRV_COMPAT etch_se05x

#include "se05x_model.h"

#include <zephyr/drivers/emul.h>
#include <zephyr/drivers/i2c.h>
#include <zephyr/drivers/i2c_emul.h>
#include <zephyr/random/random.h>
#include <zephyr/settings/settings.h>

#define SETTING "se05x-model/1"

struct se05x_model zephyr_se05x_model;

static int write_and_keep(struct se05x_model *model, const struct i2c_msg *message)
{
	struct se05x_memory before = model->memory;
	int error = se05x_model_write(model, message->buf, message->len);

	before.random = model->memory.random;
	if (error == 0 && memcmp(&before, &model->memory, sizeof(before)) != 0) {
		error = settings_save_one(SETTING, &model->memory, sizeof(model->memory));
	}
	return error;
}

static int transfer(const struct emul *target, struct i2c_msg *messages, int count, int address)
{
	struct se05x_model *model = target->data;

	/* Not at boot, when the flash is not ready. */
	if (model->host_block_max == 0) {
		se05x_model_init(model, MODEL_SE051C, 1);
		settings_load_one(SETTING, &model->memory, sizeof(model->memory));
		model->memory.random += sys_rand64_get();
	}
	/* The chip takes no repeated start. */
	if (count != 1 || !(messages->flags & I2C_MSG_STOP)) {
		return -EIO;
	}
	return i2c_is_read_op(messages) ? se05x_model_read(model, messages->buf, messages->len)
					: write_and_keep(model, messages);
}

static int init(const struct emul *target, const struct device *bus)
{
	return 0;
}

static const struct i2c_emul_api api = {.transfer = transfer};

EMUL_DT_INST_DEFINE(0, init, &zephyr_se05x_model, NULL, &api, NULL);
