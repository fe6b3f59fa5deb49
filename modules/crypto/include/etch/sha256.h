/* SHA-256, FIPS 180-4. */
#ifndef ETCH_SHA256_H
#define ETCH_SHA256_H

#include <stddef.h>
#include <stdint.h>

struct etch_sha256 {
	uint32_t state[8];
	uint8_t block[64];
	uint64_t size;
};

void etch_sha256_init(struct etch_sha256 *hash);
void etch_sha256_update(struct etch_sha256 *hash, const uint8_t *data, size_t size);
void etch_sha256_final(struct etch_sha256 *hash, uint8_t out[32]);

/** @p out may overlap @p data. */
void etch_sha256(uint8_t out[32], const uint8_t *data, size_t size);

#endif
