#include <etch/hash.h>
#include <etch/keccak.h>

#include "bytes.h"
#include "secret.h"
#include "tables.h"

#include <string.h>

#define RATE      136
#define LANE_SIZE 8

void etch_keccak_permute(struct etch_keccak *hash);

#if KERNEL_THUMB2
/* The kernel keeps a lane's even and odd bits apart, which makes its rotations 32-bit ones. */

INLINE uint32_t swap_bits(uint32_t word, uint32_t mask, unsigned int distance)
{
	uint32_t difference = opaque((word ^ word >> distance) & mask);

	return opaque(word ^ difference) ^ difference << distance;
}

INLINE uint32_t unzip(uint32_t word)
{
	word = swap_bits(swap_bits(word, 0x22222222, 1), 0x0c0c0c0c, 2);
	return swap_bits(swap_bits(word, 0x00f000f0, 4), 0x0000ff00, 8);
}

INLINE uint32_t zip(uint32_t word)
{
	word = swap_bits(swap_bits(word, 0x0000ff00, 8), 0x00f000f0, 4);
	return swap_bits(swap_bits(word, 0x0c0c0c0c, 2), 0x22222222, 1);
}

static void add_lane(struct etch_keccak *hash, size_t lane, const uint8_t bytes[LANE_SIZE])
{
	uint32_t low = unzip(load_le32(bytes));
	uint32_t high = unzip(load_le32(&bytes[4]));

	hash->state.halves[lane / 5][0][lane % 5] ^= (low & 0xffff) | high << 16;
	hash->state.halves[lane / 5][1][lane % 5] ^= low >> 16 | (high & 0xffff0000);
}

static uint64_t first_row_lane(const struct etch_keccak *hash, size_t lane)
{
	uint32_t even = hash->state.halves[0][0][lane];
	uint32_t odd = hash->state.halves[0][1][lane];

	return zip((even & 0xffff) | odd << 16) | (uint64_t)zip(even >> 16 | (odd & 0xffff0000))
							  << 32;
}

#else

static void add_lane(struct etch_keccak *hash, size_t lane, const uint8_t bytes[LANE_SIZE])
{
	hash->state.lanes[lane] ^= load_le64(bytes);
}

static uint64_t first_row_lane(const struct etch_keccak *hash, size_t lane)
{
	return hash->state.lanes[lane];
}

/* FIPS 202, section 3. Lane (x, y) is at x + 5y. */
void etch_keccak_permute(struct etch_keccak *hash)
{
	static const uint8_t rho[25] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
					25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};
	uint64_t *a = hash->state.lanes;

	for (size_t round = 0; round < 24; round++) {
		uint64_t parity[5];
		uint64_t b[5][5];

		UNROLLED
		for (size_t x = 0; x < 5; x++) {
			parity[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
		}
		UNROLLED
		for (size_t i = 0; i < 25; i++) {
			size_t x = i % 5;
			size_t y = i / 5;
			uint64_t theta =
				parity[(x + 4) % 5] ^ rotate_left64(parity[(x + 1) % 5], 1);

			b[(2 * x + 3 * y) % 5][y] = rotate_left64(a[i] ^ theta, rho[i]);
		}
		UNROLLED
		for (size_t i = 0; i < 25; i++) {
			const uint64_t *row = b[i / 5];

			a[i] = row[i % 5] ^ (~row[(i + 1) % 5] & row[(i + 2) % 5]);
		}
		a[0] ^= etch_keccak_rounds[round];
	}
}
#endif

void etch_keccak_init(struct etch_keccak *hash)
{
	memset(hash, 0, sizeof(*hash));
}

void etch_keccak_update(struct etch_keccak *hash, const uint8_t *data, size_t size)
{
	size_t absorbed = hash->absorbed;

	while (size > 0) {
		const uint8_t *lane = hash->pending;
		size_t taken = 1;

		if (absorbed % LANE_SIZE == 0 && size >= LANE_SIZE) {
			lane = data;
			taken = LANE_SIZE;
		} else {
			hash->pending[absorbed % LANE_SIZE] = *data;
		}
		data += taken;
		size -= taken;
		absorbed += taken;
		if (absorbed % LANE_SIZE == 0) {
			add_lane(hash, absorbed / LANE_SIZE - 1, lane);
			if (absorbed == RATE) {
				etch_keccak_permute(hash);
				absorbed = 0;
			}
		}
	}
	hash->absorbed = (uint32_t)absorbed;
}

static void finish(struct etch_keccak *hash, uint8_t out[32], uint8_t padding)
{
	static const uint8_t last_bit[LANE_SIZE] = {[LANE_SIZE - 1] = 0x80};
	size_t held = hash->absorbed % LANE_SIZE;

	memset(&hash->pending[held], 0, LANE_SIZE - held);
	hash->pending[held] = padding;
	add_lane(hash, hash->absorbed / LANE_SIZE, hash->pending);
	add_lane(hash, RATE / LANE_SIZE - 1, last_bit);
	etch_keccak_permute(hash);
	for (size_t lane = 0; lane < 4; lane++) {
		store_le64(&out[lane * LANE_SIZE], first_row_lane(hash, lane));
	}
}

void etch_keccak_final(struct etch_keccak *hash, uint8_t out[32])
{
	finish(hash, out, 0x01);
}

void etch_sha3_256_final(struct etch_keccak *hash, uint8_t out[32])
{
	finish(hash, out, 0x06);
}

void etch_keccak256(uint8_t out[32], const uint8_t *data, size_t size)
{
	struct etch_keccak hash;

	etch_keccak_init(&hash);
	etch_keccak_update(&hash, data, size);
	etch_keccak_final(&hash, out);
}

static int digest(void *context, uint8_t out[ETCH_HASH_SIZE], const uint8_t *data, size_t size)
{
	(void)context;
	etch_keccak256(out, data, size);
	return 0;
}

const struct etch_hasher etch_hasher_keccak256 = {ETCH_HASH_KECCAK256, "keccak256", digest, NULL};
