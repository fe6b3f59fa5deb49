/* Keccak-256 as Ethereum uses it: the padding from before SHA-3. */
#ifndef ETCH_KECCAK_H
#define ETCH_KECCAK_H

#include <stddef.h>
#include <stdint.h>

struct etch_keccak {
	union {
		uint64_t lanes[25];
		uint32_t halves[5][2]
			       [5]; /* The Cortex-M kernel's form: row, even or odd bits, column. */
	} state;
	uint8_t pending[8];
	uint32_t absorbed;
};

void etch_keccak_init(struct etch_keccak *hash);
void etch_keccak_update(struct etch_keccak *hash, const uint8_t *data, size_t size);
void etch_keccak_final(struct etch_keccak *hash, uint8_t out[32]);

/** Ends with FIPS 202's padding instead, which gives SHA3-256. */
void etch_sha3_256_final(struct etch_keccak *hash, uint8_t out[32]);

/** @p out may overlap @p data. */
void etch_keccak256(uint8_t out[32], const uint8_t *data, size_t size);

#endif
