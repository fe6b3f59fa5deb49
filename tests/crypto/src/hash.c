/* Expected values are from ethers, noble-hashes and Python's hashlib. */
#include <etch/hash.h>
#include <etch/keccak.h>
#include <etch/sha256.h>
#include <etch/wipe.h>

#include "etch_test.h"

/* Past two blocks of each hash. */
#define LONGEST 300

TEST_SUITE(hash);

/* The message starts at an odd address. */
static const uint8_t *message(void)
{
	static _Alignas(4) uint8_t bytes[1 + LONGEST];

	for (size_t i = 0; i < LONGEST; i++) {
		bytes[1 + i] = (uint8_t)(7 * i + 1);
	}
	return &bytes[1];
}

/* chain = H(chain, H(prefix)) for every prefix of the message, from 32 zeros. */
static void check_hasher(const struct etch_hasher *hasher, const char *abc, const char *chained)
{
	const uint8_t *data = message();
	uint8_t chain[2 * ETCH_HASH_SIZE] = {0};
	uint8_t *next = &chain[ETCH_HASH_SIZE];

	CHECK_OK(hasher->digest(hasher->context, next, (const uint8_t *)"abc", 3));
	CHECK_HEX(next, ETCH_HASH_SIZE, abc);
	for (size_t size = 0; size <= LONGEST; size++) {
		CHECK_OK(hasher->digest(hasher->context, next, size == 0 ? NULL : data, size));
		CHECK_OK(hasher->digest(hasher->context, chain, chain, sizeof(chain)));
	}
	CHECK_HEX(chain, ETCH_HASH_SIZE, chained);
}

TEST(hash, sha256_at_every_length)
{
	check_hasher(&etch_hasher_sha256,
		     "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
		     "dc66ca8424d0a2c591612812283ae8f2c696e21fdf082e8aeb2b4aee80681296");
}

TEST(hash, keccak256_at_every_length)
{
	check_hasher(&etch_hasher_keccak256,
		     "4e03657aea45a94fc7d47ba826c8d667c0d1e6e33a64a036ec44f58fa12d6c45",
		     "50a9d88a5e614a48fe5871b123a67c8cf8b1a2ccc65680e9b10c16e81aed04c8");
}

TEST(hash, blake2b256_at_every_length)
{
	check_hasher(&etch_hasher_blake2b256,
		     "bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319",
		     "f938291a1421d1c903e2e473c853bb42f4b0874c8b040b27d2fd89c1ddf33776");
}

TEST(hash, sha3_256_with_one_byte_of_padding)
{
	struct etch_keccak keccak;
	uint8_t out[ETCH_HASH_SIZE];

	etch_keccak_init(&keccak);
	etch_keccak_update(&keccak, message(), 135);
	etch_sha3_256_final(&keccak, out);
	CHECK_HEX(out, sizeof(out),
		  "64ccd300c1cf3d3846046bd588a1613e5ba619c09d45d4b7cc9afa093af29e19");
}

TEST(hash, pieces_hash_as_the_whole_does)
{
	const uint8_t *data = message();
	uint8_t whole[2][ETCH_HASH_SIZE];
	uint8_t pieces[2][ETCH_HASH_SIZE];

	etch_sha256(whole[0], data, LONGEST);
	etch_keccak256(whole[1], data, LONGEST);
	for (size_t step = 1; step < LONGEST / 2; step++) {
		struct etch_sha256 sha256;
		struct etch_keccak keccak;

		etch_sha256_init(&sha256);
		etch_keccak_init(&keccak);
		for (size_t done = 0; done < LONGEST; done += step) {
			size_t size = LONGEST - done < step ? LONGEST - done : step;

			etch_sha256_update(&sha256, &data[done], size);
			etch_keccak_update(&keccak, &data[done], size);
		}
		etch_sha256_final(&sha256, pieces[0]);
		etch_keccak_final(&keccak, pieces[1]);
		CHECK_BYTES(pieces, whole, sizeof(whole));
	}
}

TEST(hash, wipe_clears_just_its_range)
{
	uint8_t bytes[] = {1, 2, 3, 4, 5};

	etch_wipe(&bytes[1], 3);
	CHECK_HEX(bytes, sizeof(bytes), "0100000005");
}
