/* RFC 6979, section 3.2, with SHA-256. */
#include "nonce.h"

#include <etch/sha256.h>

#include "bytes.h"
#include "scalar.h"
#include "tables.h"

#include <string.h>

#define SIZE       32
#define BLOCK_SIZE 64

struct generator {
	/* K, as HMAC's inner and outer states: each key is used more than once. */
	uint32_t keyed[2][WORDS];
	/* V, a separator, the private key, the digest and the extra bytes. */
	uint8_t message[SIZE + 1 + 3 * SIZE];
};

/* HMAC of the message's first bytes. */
static void hmac(const struct generator *generator, uint8_t out[SIZE], size_t size)
{
	const uint8_t *input = generator->message;

	for (size_t pass = 0; pass < 2; pass++) {
		struct etch_sha256 hash;

		words_copy(hash.state, generator->keyed[pass]);
		hash.size = BLOCK_SIZE;
		etch_sha256_update(&hash, input, size);
		etch_sha256_final(&hash, out);
		input = out;
		size = SIZE;
	}
}

static OWN_FRAME void set_key(struct generator *generator, const uint8_t key[SIZE])
{
	for (size_t pass = 0; pass < 2; pass++) {
		uint32_t pad = pass == 0 ? 0x36363636 : 0x5c5c5c5c;
		struct etch_sha256 hash;

		for (size_t i = 0; i < SIZE; i += 4) {
			store_le32(&hash.block[i], load_le32(&key[i]) ^ pad);
			store_le32(&hash.block[SIZE + i], pad);
		}
		/* A whole block is hashed where it lies. */
		etch_sha256_init(&hash);
		etch_sha256_update(&hash, hash.block, BLOCK_SIZE);
		words_copy(generator->keyed[pass], hash.state);
	}
}

/* K = HMAC(V, separator, seed), then V = HMAC(V). */
static void stir(struct generator *generator, uint8_t separator, size_t seed_size)
{
	uint8_t key[SIZE];

	generator->message[SIZE] = separator;
	hmac(generator, key, SIZE + 1 + seed_size);
	set_key(generator, key);
	hmac(generator, generator->message, SIZE);
}

OWN_FRAME void etch_nonce(uint32_t out[WORDS], const uint8_t digest[32], const uint8_t key[32],
			  const uint8_t *extra, unsigned int attempt)
{
	struct generator generator;
	uint8_t *seed = &generator.message[SIZE + 1];
	size_t seed_size = 2 * SIZE;

	memcpy(generator.keyed, etch_hmac_zero_key, sizeof(generator.keyed));
	memset(generator.message, 1, SIZE);
	memcpy(seed, key, SIZE);
	etch_scalar_load(out, digest);
	etch_words_store(&seed[SIZE], out);
	if (extra != NULL) {
		memcpy(&seed[seed_size], extra, SIZE);
		seed_size += SIZE;
	}
	stir(&generator, 0, seed_size);
	stir(&generator, 1, seed_size);
	for (;;) {
		hmac(&generator, generator.message, SIZE);
		if (etch_scalar_load(out, generator.message) && attempt-- == 0) {
			return;
		}
		stir(&generator, 0, 0);
	}
}
