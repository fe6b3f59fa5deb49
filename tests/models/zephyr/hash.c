#include "hash_model.h"

struct hash_model zephyr_hash_model;

struct etch_stm32_hash *etch_zephyr_stm32_hash(void)
{
	hash_model_init(&zephyr_hash_model, ETCH_STM32_HASH_SHA256_F4);
	return &zephyr_hash_model.peripheral;
}
