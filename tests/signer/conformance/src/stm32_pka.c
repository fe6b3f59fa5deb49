#include "backend.h"
#include "pka_model.h"

#ifdef __ZEPHYR__
#include <etch/zephyr_signer.h>
static struct pka_model *const model = &zephyr_pka_model;
#else
static struct pka_model *const model = &(struct pka_model){0};
#endif

/* Each restart changes the version of the peripheral, so that one run covers both. */
static int open_key(struct etch_key *out, const struct etch_vault *vault,
		    const struct etch_entropy *entropy)
{
	pka_model_init(model, model->bus.version == ETCH_PKA_V2 ? ETCH_PKA_V1 : ETCH_PKA_V2);
#ifdef __ZEPHYR__
	return etch_zephyr_key_open(out, vault, entropy);
#else
	static struct etch_stm32_pka pka;

	pka = (struct etch_stm32_pka){.bus = &model->bus, .vault = vault, .entropy = entropy};
	*out = etch_stm32_pka_key(&pka);
	return 0;
#endif
}

static const char *inject(size_t fault)
{
	static const char *const names[PKA_FAULT_COUNT - 1] = {
		"no start",           "no end",       "a RAM error",      "an address error",
		"an operation error", "a bad result", "a glitched point", "a reset midway",
	};

	model->fault = PKA_NEVER_STARTS + fault;
	return names[fault];
}

static void clear(void)
{
	model->fault = PKA_HEALTHY;
}

const struct conformance_backend conformance_backend = {
	.name = "stm32-pka",
	.has_known_key = true,
	.open_key = open_key,
	.fault_count = PKA_FAULT_COUNT - 1,
	.inject = inject,
	.clear = clear,
};
