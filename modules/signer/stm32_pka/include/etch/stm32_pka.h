/* Signs on an STM32's public key accelerator, with a key that the vault keeps. */
#ifndef ETCH_STM32_PKA_H
#define ETCH_STM32_PKA_H

#include <etch/key.h>
#include <etch/registers.h>
#include <etch/vault_key.h>

enum etch_pka_version {
	ETCH_PKA_V1 = 1, /**< L4+, L5, WB and WL. */
	ETCH_PKA_V2 = 2, /**< H5, U3, U5 and WBA. */
};

/** The operations take the context of the registers. */
struct etch_pka_bus {
	enum etch_pka_version version;
	struct etch_registers registers;
	/** Takes the peripheral for this thread, clocks it and resets it. Returns 0 or an errno. */
	int (*acquire)(void *context);
	void (*release)(void *context);
	/** Sleeps until the peripheral interrupts, or the time has passed. */
	void (*wait)(void *context, uint32_t limit_ms);
};

/** Set the first three fields, and zero the rest. */
struct etch_stm32_pka {
	const struct etch_pka_bus *bus;
	const struct etch_vault *vault;
	const struct etch_entropy *entropy;

	struct etch_vault_key key;
};

/**
 * Does no I/O. Beside those of etch_key_ops, <etch/vault_key.h> and acquire, the key's errors are:
 *
 * -ETIMEDOUT The peripheral did not start, or did not finish.
 * -EIO       It reported an error.
 * -EFAULT    Its nonce point is off the curve or does not match r, or s is not what it should be.
 */
struct etch_key etch_stm32_pka_key(struct etch_stm32_pka *pka);

/** Zephyr only: the devicetree's peripheral. */
const struct etch_pka_bus *etch_zephyr_pka_bus(void);

#endif
