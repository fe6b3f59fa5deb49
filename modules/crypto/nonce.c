/*
 * RFC 6979, section 3.2, with SHA-256.
 *
 * The seed goes in twice, and K and V each carry all of it, so one fault leaves the generator's
 * state secret. Only the last hash has nothing behind it. That is why it is done twice.
 */
#include "nonce.h"

#include "bytes.h"
#include "scalar.h"
#include "sha256_block.h"
#include "tables.h"

#define SIZE 32

/* Where each part of the message starts. V is first. */
#define SEPARATOR SIZE
#define KEY       (SEPARATOR + 1)
#define DIGEST    (KEY + SIZE)
#define EXTRA     (DIGEST + SIZE)
#define END       (EXTRA + SIZE)

struct generator {
	/* K, as HMAC's inner and outer states: each key is used more than once. */
	uint32_t keyed[2][WORDS];
	uint8_t message[3 * SHA256_BLOCK_SIZE];
	/* For all else that is hashed, which is 32 bytes and their padding. */
	uint8_t block[SHA256_BLOCK_SIZE];
};

INLINE void copy(uint8_t out[SIZE], const uint8_t bytes[SIZE])
{
	UNROLLED
	for (size_t i = 0; i < SIZE; i += 4) {
		store_le32(&out[i], opaque(load_le32(&bytes[i])));
	}
}

/* Pads bytes that follow HMAC's block of key, and returns their new size. */
INLINE size_t pad(uint8_t *bytes, size_t size)
{
	size_t end = (size / SHA256_BLOCK_SIZE + 1) * SHA256_BLOCK_SIZE;
	uint32_t zero = opaque(0); /* Or the loop becomes a call of a slow memset. */

	for (size_t i = size; i < end - 4; i += 4) {
		store_le32(&bytes[i], zero);
	}
	bytes[size] = 0x80;
	store_be32(&bytes[end - 4], (uint32_t)(8 * (SHA256_BLOCK_SIZE + size)));
	return end;
}

static OWN_FRAME void hash(uint8_t out[SIZE], const uint32_t keyed[WORDS], const uint8_t *padded,
			   size_t size)
{
	uint32_t state[WORDS];

	words_copy(state, keyed);
	for (size_t i = 0; i < size; i += SHA256_BLOCK_SIZE) {
		etch_sha256_compress(state, &padded[i]);
	}
	UNROLLED
	for (size_t i = 0; i < WORDS; i++) {
		store_be32(&out[4 * i], state[i]);
	}
}

/* V = HMAC(V). The block keeps the inner hash. */
static OWN_FRAME void step(struct generator *generator)
{
	uint8_t *block = generator->block;

	copy(block, generator->message);
	hash(block, generator->keyed[0], block, SHA256_BLOCK_SIZE);
	hash(generator->message, generator->keyed[1], block, SHA256_BLOCK_SIZE);
}

static OWN_FRAME void set_key(uint32_t keyed[WORDS], const uint8_t key[SIZE], uint32_t filler)
{
	uint8_t block[SHA256_BLOCK_SIZE];

	UNROLLED
	for (size_t i = 0; i < SIZE; i += 4) {
		store_le32(&block[i], load_le32(&key[i]) ^ filler);
		store_le32(&block[SIZE + i], filler);
	}
	words_copy(keyed, etch_sha256_initial);
	etch_sha256_compress(keyed, block);
}

/* K = HMAC of the message up to @p end, then V = HMAC(V). */
static OWN_FRAME void stir(struct generator *generator, uint8_t separator, size_t end)
{
	uint8_t *block = generator->block;

	generator->message[SEPARATOR] = separator;
	hash(block, generator->keyed[0], generator->message, pad(generator->message, end));
	hash(block, generator->keyed[1], block, SHA256_BLOCK_SIZE);
	set_key(generator->keyed[0], block, 0x36363636);
	set_key(generator->keyed[1], block, 0x5c5c5c5c);
	step(generator);
}

/* Works out the size for itself, so that one fault cannot cut the seed short both times. */
static OWN_FRAME void stir_seed(struct generator *generator, uint8_t separator, const void *extra)
{
	stir(generator, separator, extra != NULL ? END : EXTRA);
}

OWN_FRAME void etch_nonce(struct nonce *out, const uint8_t digest[32], const uint8_t key[32],
			  const uint8_t *extra, unsigned int attempt)
{
	struct generator generator;
	uint8_t *message = generator.message;

	words_copy(generator.keyed[0], etch_hmac_zero_key[0]);
	words_copy(generator.keyed[1], etch_hmac_zero_key[1]);
	pad(generator.block, SIZE);
	UNROLLED
	for (size_t i = 0; i < SIZE; i += 4) {
		store_le32(&message[i], opaque(0x01010101));
	}
	copy(&message[KEY], key);
	etch_scalar_load(out->digest, digest);
	etch_words_store(&message[DIGEST], out->digest);
	if (extra != NULL) {
		copy(&message[EXTRA], extra);
	}
	stir_seed(&generator, 0, extra);
	stir_seed(&generator, 1, extra);
	etch_words_load(out->key, &message[KEY]);
	etch_words_load(out->digest, &message[DIGEST]);
	for (;;) {
		step(&generator);
		etch_scalar_load(out->value[0], message);
		hash(generator.block, generator.keyed[1], generator.block, SHA256_BLOCK_SIZE);
		if (etch_scalar_load(out->value[1], generator.block) && attempt-- == 0) {
			return;
		}
		stir(&generator, 0, KEY);
	}
}
