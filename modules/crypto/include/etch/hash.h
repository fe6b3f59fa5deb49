/* A 256-bit hash for batches, whichever library or peripheral computes it. */
#ifndef ETCH_HASH_H
#define ETCH_HASH_H

#include <stddef.h>
#include <stdint.h>

#define ETCH_HASH_SIZE 32

/** The values are those that a commitment carries. */
enum etch_hash_id {
	ETCH_HASH_SHA256 = 1,
	ETCH_HASH_KECCAK256 = 2,
	ETCH_HASH_BLAKE2B256 = 3,
};

struct etch_hasher {
	enum etch_hash_id id;
	const char *name;
	/** One shot. @p out may overlap @p data. Returns 0 or a negative errno. */
	int (*digest)(void *context, uint8_t out[ETCH_HASH_SIZE], const uint8_t *data, size_t size);
	void *context;
};

extern const struct etch_hasher etch_hasher_sha256;
extern const struct etch_hasher etch_hasher_keccak256;
extern const struct etch_hasher etch_hasher_blake2b256;

#endif
