#include <etch/hash.h>
#include <etch/sha256.h>

#include "bytes.h"
#include "sha256_block.h"
#include "tables.h"

#include <string.h>

#define BLOCK_SIZE  SHA256_BLOCK_SIZE
#define LENGTH_SIZE 8

#if !KERNEL_SHA256
INLINE uint32_t big_sigma(uint32_t x, unsigned int a, unsigned int b, unsigned int c)
{
	return rotate_right32(x, a) ^ rotate_right32(x, b) ^ rotate_right32(x, c);
}

INLINE uint32_t small_sigma(uint32_t x, unsigned int a, unsigned int b, unsigned int shift)
{
	return rotate_right32(x, a) ^ rotate_right32(x, b) ^ x >> shift;
}

void etch_sha256_compress(uint32_t state[8], const uint8_t block[BLOCK_SIZE])
{
	uint32_t w[64];
	uint32_t v[8];

	for (size_t i = 0; i < 16; i++) {
		w[i] = load_be32(&block[4 * i]);
	}
	for (size_t first = 16; first < 64; first += 8) {
		UNROLLED
		for (size_t i = first; i != first + 8; i++) {
			w[i] = w[i - 16] + small_sigma(w[i - 15], 7, 18, 3) + w[i - 7] +
			       small_sigma(w[i - 2], 17, 19, 10);
		}
	}
	UNROLLED
	for (size_t i = 0; i < 8; i++) {
		v[i] = opaque(state[i]);
	}
	for (size_t round = 0; round < 64; round += 8) {
		/* The names a to h move round the array, so that the values stay put. */
		UNROLLED
		for (size_t i = 0; i < 8; i++) {
			uint32_t a = v[(8 - i) % 8];
			uint32_t b = v[(9 - i) % 8];
			uint32_t c = v[(10 - i) % 8];
			uint32_t e = v[(12 - i) % 8];
			uint32_t f = v[(13 - i) % 8];
			uint32_t g = v[(14 - i) % 8];
			uint32_t sum = v[7 - i] + big_sigma(e, 6, 11, 25) + (g ^ (e & (f ^ g))) +
				       etch_sha256_rounds[round + i] + w[round + i];

			v[(11 - i) % 8] += sum;
			v[7 - i] = sum + big_sigma(a, 2, 13, 22) + (b ^ ((a ^ b) & (b ^ c)));
		}
	}
	UNROLLED
	for (size_t i = 0; i < 8; i++) {
		state[i] += v[i];
	}
}
#endif

void etch_sha256_init(struct etch_sha256 *hash)
{
	UNROLLED
	for (size_t i = 0; i < 8; i++) {
		hash->state[i] = etch_sha256_initial[i];
	}
	hash->size = 0;
}

void etch_sha256_update(struct etch_sha256 *hash, const uint8_t *data, size_t size)
{
	size_t held = hash->size % BLOCK_SIZE;

	hash->size += size;
	while (size > 0) {
		size_t taken = size < BLOCK_SIZE - held ? size : BLOCK_SIZE - held;

		if (taken < BLOCK_SIZE) {
			memcpy(&hash->block[held], data, taken);
		}
		if (held + taken == BLOCK_SIZE) {
			etch_sha256_compress(hash->state, held == 0 ? data : hash->block);
		}
		data += taken;
		size -= taken;
		held = 0;
	}
}

void etch_sha256_final(struct etch_sha256 *hash, uint8_t out[32])
{
	size_t held = hash->size % BLOCK_SIZE;

	hash->block[held++] = 0x80;
	if (held > BLOCK_SIZE - LENGTH_SIZE) {
		memset(&hash->block[held], 0, BLOCK_SIZE - held);
		etch_sha256_compress(hash->state, hash->block);
		held = 0;
	}
	/* Whole words may run into the length, which is written next. */
	for (; held < BLOCK_SIZE - LENGTH_SIZE; held += 4) {
		store_le32(&hash->block[held], 0);
	}
	store_le64(&hash->block[BLOCK_SIZE - LENGTH_SIZE], __builtin_bswap64(hash->size * 8));
	etch_sha256_compress(hash->state, hash->block);
	UNROLLED
	for (size_t i = 0; i < 8; i++) {
		store_be32(&out[4 * i], hash->state[i]);
	}
}

void etch_sha256(uint8_t out[32], const uint8_t *data, size_t size)
{
	struct etch_sha256 hash;

	etch_sha256_init(&hash);
	etch_sha256_update(&hash, data, size);
	etch_sha256_final(&hash, out);
}

static int digest(void *context, uint8_t out[ETCH_HASH_SIZE], const uint8_t *data, size_t size)
{
	(void)context;
	etch_sha256(out, data, size);
	return 0;
}

const struct etch_hasher etch_hasher_sha256 = {ETCH_HASH_SHA256, "sha256", digest, NULL};
