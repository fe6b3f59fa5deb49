#include <etch/zephyr_signer.h>

#include <zephyr/kernel.h>
#include <zephyr/random/random.h>

#if defined(CONFIG_ENTROPY_HAS_DRIVER) && !defined(CONFIG_TEST_CSPRNG_GENERATOR) &&                \
	!defined(CONFIG_ARCH_POSIX) && !defined(CONFIG_QEMU_TARGET) &&                             \
	!defined(CONFIG_TFM_DUMMY_PROVISIONING)
#define GENUINE true
#else
#define GENUINE false
#endif

static uint64_t now_ms(void *context)
{
	ARG_UNUSED(context);
	return (uint64_t)k_uptime_get();
}

static int fill(void *context, uint8_t *out, size_t size)
{
	ARG_UNUSED(context);
	return sys_csrand_get(out, size) == 0 ? 0 : -EIO;
}

const struct etch_clock etch_zephyr_clock = {.now_ms = now_ms};
const struct etch_entropy etch_zephyr_entropy = {.fill = fill, .genuine = GENUINE};
