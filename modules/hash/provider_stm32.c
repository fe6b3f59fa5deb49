#include <etch/stm32_hash.h>
#include <etch/zephyr_hasher.h>

#include <zephyr/kernel.h>

static K_MUTEX_DEFINE(in_use);

static int digest(void *context, uint8_t out[ETCH_HASH_SIZE], const uint8_t *data, size_t size)
{
	static struct etch_stm32_hash *peripheral;

	ARG_UNUSED(context);
	k_mutex_lock(&in_use, K_FOREVER);
	if (peripheral == NULL) {
		peripheral = etch_zephyr_stm32_hash();
	}

	int error =
		peripheral == NULL ? -ENODEV : etch_stm32_hash_digest(peripheral, out, data, size);

	k_mutex_unlock(&in_use);
	return error;
}

const struct etch_hasher *etch_zephyr_hasher(void)
{
	static const struct etch_hasher hasher = {ETCH_HASH_SHA256, "stm32-hash", digest, NULL};

	return &hasher;
}
