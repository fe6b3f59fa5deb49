/*
 * The devicetree's st,stm32-hash node. Zephyr's own driver for it waits for a digest with no
 * time limit, and runs only on the chip, so stm32_hash.c drives the registers instead.
 */
#define DT_DRV_COMPAT st_stm32_hash

#include <etch/stm32_hash.h>

#include "stm32_hash_registers.h"

#include <zephyr/device.h>
#include <zephyr/drivers/clock_control.h>
#include <zephyr/drivers/clock_control/stm32_clock_control.h>

#include <soc.h>

#define SHA256_BITS (HASH_CR_ALGO_0 | HASH_CR_ALGO_1)

BUILD_ASSERT(REG_CONTROL == offsetof(HASH_TypeDef, CR));
BUILD_ASSERT(REG_INPUT == offsetof(HASH_TypeDef, DIN));
BUILD_ASSERT(REG_START == offsetof(HASH_TypeDef, STR));
BUILD_ASSERT(REG_STATUS == offsetof(HASH_TypeDef, SR));
BUILD_ASSERT(REG_DIGEST == (uintptr_t)HASH_DIGEST - (uintptr_t)HASH);
BUILD_ASSERT(CONTROL_INIT == HASH_CR_INIT);
BUILD_ASSERT(CONTROL_BYTE_DATA == HASH_CR_DATATYPE_1);
BUILD_ASSERT(START_DIGEST == HASH_STR_DCAL);
BUILD_ASSERT(STATUS_DIGEST_READY == HASH_SR_DCIS);
BUILD_ASSERT(SHA256_BITS == ETCH_STM32_HASH_SHA256_F4 || SHA256_BITS == ETCH_STM32_HASH_SHA256_U5);

struct etch_stm32_hash *etch_zephyr_stm32_hash(void)
{
	static struct stm32_pclken clocks[] = STM32_DT_INST_CLOCKS(0);
	static struct etch_stm32_hash hash = {
		.registers = {etch_mapped_read, etch_mapped_write, (void *)DT_INST_REG_ADDR(0)},
		.sha256_bits = SHA256_BITS,
	};

	return clock_control_on(DEVICE_DT_GET(STM32_CLOCK_CONTROL_NODE), clocks) == 0 ? &hash
										      : NULL;
}
