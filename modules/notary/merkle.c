#include <etch/merkle.h>

#include <errno.h>
#include <string.h>

#define LEAF_PREFIX 0
#define NODE_PREFIX 1

/* Replaces the right child with the parent. */
static int join(const struct etch_hasher *hasher, uint8_t right[ETCH_HASH_SIZE],
		const uint8_t left[ETCH_HASH_SIZE])
{
	uint8_t node[1 + 2 * ETCH_HASH_SIZE];

	node[0] = NODE_PREFIX;
	memcpy(&node[1], left, ETCH_HASH_SIZE);
	memcpy(&node[1 + ETCH_HASH_SIZE], right, ETCH_HASH_SIZE);
	return hasher->digest(hasher->context, right, node, sizeof(node));
}

void etch_merkle_init(struct etch_merkle *tree, const struct etch_hasher *hasher)
{
	tree->hasher = hasher;
	tree->count = 0;
	tree->height = 0;
}

int etch_merkle_add(struct etch_merkle *tree, uint8_t *buffer, size_t size)
{
	uint8_t hash[ETCH_HASH_SIZE];
	uint32_t height = tree->height;

	if (tree->count == (1U << ETCH_MERKLE_DEPTH) - 1) {
		return -ENOSPC;
	}
	buffer[0] = LEAF_PREFIX;

	int error = tree->hasher->digest(tree->hasher->context, hash, buffer, 1 + size);

	for (uint32_t carries = tree->count; error == 0 && carries % 2 == 1; carries /= 2) {
		error = join(tree->hasher, hash, tree->peaks[--height]);
	}
	if (error == 0) {
		memcpy(tree->peaks[height], hash, sizeof(hash));
		tree->height = height + 1;
		tree->count++;
	}
	return error;
}

int etch_merkle_root(const struct etch_merkle *tree, uint8_t out[ETCH_HASH_SIZE])
{
	int error = 0;

	if (tree->count == 0) {
		return tree->hasher->digest(tree->hasher->context, out, (const uint8_t *)"", 0);
	}
	memcpy(out, tree->peaks[tree->height - 1], ETCH_HASH_SIZE);
	for (uint32_t height = tree->height - 1; error == 0 && height > 0; height--) {
		error = join(tree->hasher, out, tree->peaks[height - 1]);
	}
	return error;
}
