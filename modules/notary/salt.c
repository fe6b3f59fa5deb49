#include <etch/salt.h>

#include <etch/big_endian.h>
#include <etch/leaf.h>
#include <etch/sha256.h>

#include <string.h>

#define SALTS_IN_BLOCK 4
#define SALT_STRIDE    16
#define COUNTER_WORD   12

#define ROTATE(x, bits) ((x) << (bits) | (x) >> (32 - (bits)))
#define HALF_QUARTER(a, b, c, d, first, second)                                                    \
	(x[a] += x[b], x[d] = ROTATE(x[d] ^ x[a], first), x[c] += x[d],                            \
	 x[b] = ROTATE(x[b] ^ x[c], second))
#define QUARTER_ROUND(a, b, c, d) (HALF_QUARTER(a, b, c, d, 16, 12), HALF_QUARTER(a, b, c, d, 8, 7))

static uint32_t get_le32(const uint8_t *bytes)
{
	return __builtin_bswap32(etch_get_be32(bytes));
}

/* RFC 8439, section 2.3. */
static void next_block(struct etch_salts *salts)
{
	uint32_t x[16];

	memcpy(x, salts->input, sizeof(x));
	for (int round = 0; round < 20; round += 2) {
		QUARTER_ROUND(0, 4, 8, 12);
		QUARTER_ROUND(1, 5, 9, 13);
		QUARTER_ROUND(2, 6, 10, 14);
		QUARTER_ROUND(3, 7, 11, 15);
		QUARTER_ROUND(0, 5, 10, 15);
		QUARTER_ROUND(1, 6, 11, 12);
		QUARTER_ROUND(2, 7, 8, 13);
		QUARTER_ROUND(3, 4, 9, 14);
	}
	for (size_t i = 0; i < 16; i++) {
		etch_put_be32(&salts->block[4 * i], __builtin_bswap32(x[i] + salts->input[i]));
	}
	salts->input[COUNTER_WORD]++;
}

void etch_salt_seed(uint8_t out[ETCH_SEED_SIZE], const uint8_t secret[ETCH_LOG_SECRET_SIZE],
		    uint64_t first)
{
	uint8_t bytes[32];

	memcpy(bytes, secret, ETCH_LOG_SECRET_SIZE);
	etch_put_be64(&bytes[ETCH_LOG_SECRET_SIZE], first);
	etch_sha256(bytes, bytes, ETCH_LOG_SECRET_SIZE + 8);
	memcpy(out, bytes, ETCH_SEED_SIZE);
}

void etch_salts_init(struct etch_salts *salts, const uint8_t seed[ETCH_SEED_SIZE],
		     const uint8_t stream[ETCH_STREAM_SIZE])
{
	*salts = (struct etch_salts){.input = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}};
	for (size_t i = 0; i < 8; i++) {
		salts->input[4 + i] = get_le32(&seed[4 * i % ETCH_SEED_SIZE]);
	}
	salts->input[13] = get_le32(stream);
	salts->input[14] = get_le32(&stream[4]);
}

void etch_salts_apply(struct etch_salts *salts, uint8_t *leaf, size_t size)
{
	size_t place = salts->count++ % SALTS_IN_BLOCK;

	if (place == 0) {
		next_block(salts);
	}
	leaf[0] |= ETCH_LEAF_SALTED;
	__builtin_memcpy(&leaf[size], &salts->block[SALT_STRIDE * place], ETCH_SALT_SIZE);
}
