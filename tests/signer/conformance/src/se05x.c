#include "backend.h"
#include "se05x_model.h"

#ifdef __ZEPHYR__

#include <etch/zephyr_signer.h>

#define OPEN_KEY etch_zephyr_key_open
static struct se05x_model *const model = &zephyr_se05x_model;

#else

#include "../../se05x/src/bench.h"

#define OPEN_KEY open_key

/* The older applet here, and the newer under Zephyr. */
static struct se05x_model *const model = &bench.chip;

static int open_key(struct etch_key *out, const struct etch_vault *vault,
		    const struct etch_entropy *entropy)
{
	if (bench.key.ops == NULL) {
		bench_init(MODEL_SE050C);
	}
	bench_restart_host();
	bench.driver.vault = vault;
	bench.driver.entropy = entropy;
	*out = bench.key;
	return 0;
}

#endif

static const char *inject(size_t fault)
{
	static const char *const names[SE05X_FAULT_COUNT - 1] = {
		"NACK",           "a bad CRC",       "noise at the chip", "endless WTX",
		"a reset midway", "an error status", "a forged reply",    "bad DER",
	};

	model->fault = SE05X_NACK + fault;
	return names[fault];
}

static void clear(void)
{
	model->fault = SE05X_HEALTHY;
}

const struct conformance_backend conformance_backend = {
	.name = "se05x",
	.open_key = OPEN_KEY,
	.fault_count = SE05X_FAULT_COUNT - 1,
	.inject = inject,
	.clear = clear,
};
