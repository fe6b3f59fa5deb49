/* The registers of an STM32 HASH peripheral, for SHA-256 of bytes. */
#ifndef HASH_MODEL_H
#define HASH_MODEL_H

#include <etch/stm32_hash.h>

#include <psa/crypto.h>
#include <stdbool.h>

struct hash_model {
	struct etch_stm32_hash peripheral;
	bool stuck; /**< A fault: no digest comes. */
	/** The first rule that the driver broke, or NULL. */
	const char *violation;

	bool started;
	bool has_word;
	uint8_t word[4];
	uint32_t last_bits;
	unsigned int busy_polls;
	bool ready;
	uint8_t digest[32];
	psa_hash_operation_t sha256;
};

/** @p sha256_bits are the bits of the control register that select SHA-256 on this family. */
void hash_model_init(struct hash_model *model, uint32_t sha256_bits);

#endif
