/* A peripheral's 32-bit registers, so that one driver runs on the chip and on a model of it. */
#ifndef ETCH_REGISTERS_H
#define ETCH_REGISTERS_H

#include <stdint.h>

/** Offsets are in bytes from the peripheral's base. */
struct etch_registers {
	uint32_t (*read)(void *context, uint32_t offset);
	void (*write)(void *context, uint32_t offset, uint32_t value);
	void *context;
};

/* For a real peripheral, whose base address is the context. */

static inline uint32_t etch_mapped_read(void *base, uint32_t offset)
{
	return ((volatile uint32_t *)base)[offset / 4];
}

static inline void etch_mapped_write(void *base, uint32_t offset, uint32_t value)
{
	((volatile uint32_t *)base)[offset / 4] = value;
}

#endif
