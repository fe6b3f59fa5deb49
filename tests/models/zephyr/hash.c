#include "hash_model.h"

struct etch_stm32_hash *etch_zephyr_stm32_hash(void)
{
	static struct hash_model model;

	if (model.peripheral.sha256_bits == 0) {
		hash_model_init(&model, ETCH_STM32_HASH_SHA256_F4);
	}
	return &model.peripheral;
}
