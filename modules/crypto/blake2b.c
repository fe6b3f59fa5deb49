/* BLAKE2b with a 32-byte digest and no key, RFC 7693. */
#include <etch/hash.h>

#include "bytes.h"
#include "tables.h"

#include <stdbool.h>
#include <string.h>

#define BLOCK_SIZE 128
#define ROUNDS     12
/* Fan-out 1, depth 1, no key, and the digest's size. */
#define PARAMETERS (0x01010000 | ETCH_HASH_SIZE)

static const uint8_t sigma[10][16] = {
	{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
	{14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
	{11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
	{7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
	{9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
	{2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
	{12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
	{13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
	{6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
	{10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

/* G, on a column of the 4 by 4 state for steps 0 to 3, and on a diagonal for 4 to 7. */
INLINE void mix(uint64_t v[16], size_t step, uint64_t first, uint64_t second)
{
	size_t slant = step / 4;
	uint64_t *a = &v[step % 4];
	uint64_t *b = &v[4 + (step + slant) % 4];
	uint64_t *c = &v[8 + (step + 2 * slant) % 4];
	uint64_t *d = &v[12 + (step + 3 * slant) % 4];

	*a += *b + first;
	*d = rotate_left64(*d ^ *a, 64 - 32);
	*c += *d;
	*b = rotate_left64(*b ^ *c, 64 - 24);
	*a += *b + second;
	*d = rotate_left64(*d ^ *a, 64 - 16);
	*c += *d;
	*b = rotate_left64(*b ^ *c, 64 - 63);
}

static void compress(uint64_t state[8], const uint8_t block[BLOCK_SIZE], size_t total, bool last)
{
	uint64_t v[16];

	memcpy(v, state, sizeof(v) / 2);
	memcpy(&v[8], etch_blake2b_initial, sizeof(v) / 2);
	v[12] ^= total;
	v[14] ^= last ? UINT64_MAX : 0;
	for (size_t round = 0; round < ROUNDS; round++) {
		const uint8_t *order = sigma[round % 10];

		UNROLLED
		for (size_t step = 0; step < 8; step++) {
			mix(v, step, load_le64(&block[8 * order[2 * step]]),
			    load_le64(&block[8 * order[2 * step + 1]]));
		}
	}
	for (size_t i = 0; i < 8; i++) {
		state[i] ^= v[i] ^ v[i + 8];
	}
}

static int digest(void *context, uint8_t out[ETCH_HASH_SIZE], const uint8_t *data, size_t size)
{
	uint64_t state[8];
	uint8_t last[BLOCK_SIZE] = {0};
	size_t done = 0;

	(void)context;
	memcpy(state, etch_blake2b_initial, sizeof(state));
	state[0] ^= PARAMETERS;
	for (; size - done > BLOCK_SIZE; done += BLOCK_SIZE) {
		compress(state, &data[done], done + BLOCK_SIZE, false);
	}
	if (size > 0) {
		memcpy(last, &data[done], size - done);
	}
	compress(state, last, size, true);
	memcpy(out, state, ETCH_HASH_SIZE);
	return 0;
}

const struct etch_hasher etch_hasher_blake2b256 = {ETCH_HASH_BLAKE2B256, "blake2b256", digest,
						   NULL};
