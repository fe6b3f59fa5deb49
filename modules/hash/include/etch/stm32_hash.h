/* SHA-256 on the HASH peripheral of an STM32. */
#ifndef ETCH_STM32_HASH_H
#define ETCH_STM32_HASH_H

#include <etch/hash.h>
#include <etch/registers.h>

/* The bits of HASH_CR that select SHA-256. */
#define ETCH_STM32_HASH_SHA256_F4 0x00040080U /* Also F7, H7, L4 and L5. */
#define ETCH_STM32_HASH_SHA256_U5 0x00060000U /* Also H5, U3 and WBA. */

struct etch_stm32_hash {
	struct etch_registers registers;
	uint32_t sha256_bits;
};

/**
 * An etch_hasher's digest, over a struct etch_stm32_hash that the caller has to itself.
 *
 * @retval -ETIMEDOUT The peripheral gave no digest. The next call starts it afresh.
 */
int etch_stm32_hash_digest(void *context, uint8_t out[ETCH_HASH_SIZE], const uint8_t *data,
			   size_t size);

/** Zephyr only: the devicetree's peripheral, clocked. NULL if its clock does not start. */
struct etch_stm32_hash *etch_zephyr_stm32_hash(void);

#endif
