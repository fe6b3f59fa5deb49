/* HASH registers. stm32_hash_zephyr.c holds each value to ST's headers at build time. */
#ifndef ETCH_STM32_HASH_REGISTERS_H
#define ETCH_STM32_HASH_REGISTERS_H

enum {
	REG_CONTROL = 0x000,
	REG_INPUT = 0x004,
	REG_START = 0x008,
	REG_STATUS = 0x024,
	REG_DIGEST = 0x310,

	CONTROL_INIT = 1 << 2,
	CONTROL_BYTE_DATA = 2 << 4,
	START_DIGEST = 1 << 8,
	STATUS_DIGEST_READY = 1 << 1,
};

#endif
