/* Flash with ECC, where reading a write that a power cut tore raises a non-maskable interrupt. */
#ifndef ETCH_ECC_H
#define ETCH_ECC_H

#include <stdint.h>

#ifdef CONFIG_ETCH_STM32_FLASH_ECC

/** Counts the reads that ECC could not correct. */
uint32_t etch_ecc_errors(void);

#else

static inline uint32_t etch_ecc_errors(void)
{
	return 0;
}

#endif

#endif
