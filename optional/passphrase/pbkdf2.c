#include <etch/password_hash.h>
#include <etch/sha256.h>
#include <etch/wipe.h>

#include <errno.h>
#include <string.h>

#define SIZE       ETCH_PASSWORD_HASH_SIZE
#define BLOCK_SIZE 64

struct work {
	/* HMAC's inner and outer hashes once they have taken the key, which halves the work. */
	struct etch_sha256 keyed[2];
	struct etch_sha256 hash;
	uint8_t block[BLOCK_SIZE];
};

static void set_key(struct work *work, struct etch_span key)
{
	if (key.size > BLOCK_SIZE) {
		etch_sha256_init(&work->hash);
		etch_sha256_update(&work->hash, key.bytes, key.size);
		etch_sha256_final(&work->hash, work->block);
	} else if (key.size > 0) {
		memcpy(work->block, key.bytes, key.size);
	}
	for (size_t pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < BLOCK_SIZE; i++) {
			work->block[i] ^= pass == 0 ? 0x36 : 0x36 ^ 0x5c;
		}
		etch_sha256_init(&work->keyed[pass]);
		etch_sha256_update(&work->keyed[pass], work->block, BLOCK_SIZE);
	}
}

/* Goes on from a keyed hash, whose block is empty and so need not be copied. */
static void resume(struct work *work, size_t pass, const uint8_t *bytes, size_t size)
{
	memcpy(work->hash.state, work->keyed[pass].state, sizeof(work->hash.state));
	work->hash.size = BLOCK_SIZE;
	etch_sha256_update(&work->hash, bytes, size);
}

int etch_pbkdf2(uint8_t out[SIZE], struct etch_span password, struct etch_span salt,
		uint32_t iterations)
{
	static const uint8_t first_block[4] = {0, 0, 0, 1};
	struct work work = {0};

	if (iterations == 0) {
		return -EINVAL;
	}
	set_key(&work, password);
	memset(out, 0, SIZE);
	resume(&work, 0, salt.bytes, salt.size);
	etch_sha256_update(&work.hash, first_block, sizeof(first_block));
	while (iterations-- > 0) {
		etch_sha256_final(&work.hash, work.block);
		resume(&work, 1, work.block, SIZE);
		etch_sha256_final(&work.hash, work.block);
		for (size_t i = 0; i < SIZE; i++) {
			out[i] ^= work.block[i];
		}
		resume(&work, 0, work.block, SIZE);
	}
	etch_wipe(&work, sizeof(work));
	return 0;
}
