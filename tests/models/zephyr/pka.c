#include "pka_model.h"

struct pka_model zephyr_pka_model;

const struct etch_pka_bus *etch_zephyr_pka_bus(void)
{
	if (zephyr_pka_model.bus.version == 0) {
		pka_model_init(&zephyr_pka_model, ETCH_PKA_V2);
	}
	return &zephyr_pka_model.bus;
}
