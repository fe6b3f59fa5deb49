/* The registers and RAM of an STM32 PKA, for ECDSA signatures on secp256k1. */
#ifndef PKA_MODEL_H
#define PKA_MODEL_H

#include <etch/stm32_pka.h>

/** Each lasts until it is cleared. */
enum pka_fault {
	PKA_HEALTHY,
	PKA_NEVER_STARTS,
	PKA_NEVER_FINISHES,
	PKA_RAM_ERROR,
	PKA_ADDRESS_ERROR,
	PKA_OPERATION_ERROR, /**< On v1, which has no such flag, a bad result. */
	PKA_BAD_RESULT,
	PKA_GLITCHED_POINT,
	PKA_RESET_MIDWAY,
	PKA_FAULT_COUNT,
};

struct pka_model {
	struct etch_pka_bus bus;
	enum pka_fault fault;
	/** The first rule that the driver broke, or NULL. */
	const char *violation;
	uint64_t slept_ms;

	bool held;
	uint32_t control;
	uint32_t status;
	unsigned int erase_polls;
	unsigned int start_polls;
	uint32_t ram[1334];
};

void pka_model_init(struct pka_model *model, enum etch_pka_version version);
bool pka_model_ram_is_clear(const struct pka_model *model);

/** Under Zephyr, the one that the driver talks to. */
extern struct pka_model zephyr_pka_model;

#endif
