/* The Merkle tree hash of RFC 9162, section 2.1.1, one leaf at a time. */
#ifndef ETCH_MERKLE_H
#define ETCH_MERKLE_H

#include <etch/hash.h>

#define ETCH_MERKLE_DEPTH 16

struct etch_merkle {
	const struct etch_hasher *hasher;
	uint32_t count;
	uint32_t height;
	/* The roots of the full subtrees, largest first: one for each bit set in the count. */
	uint8_t peaks[ETCH_MERKLE_DEPTH][ETCH_HASH_SIZE];
};

void etch_merkle_init(struct etch_merkle *tree, const struct etch_hasher *hasher);

/**
 * The leaf is @p size bytes from buffer[1]; buffer[0] is overwritten.
 *
 * @return 0, the hasher's error, or -ENOSPC after 2^ETCH_MERKLE_DEPTH - 1 leaves.
 */
int etch_merkle_add(struct etch_merkle *tree, uint8_t *buffer, size_t size);

int etch_merkle_root(const struct etch_merkle *tree, uint8_t out[ETCH_HASH_SIZE]);

#endif
