/* Expected values are from OpenSSL and reference.ts. */
#include <etch/password_hash.h>

#include "etch_test.h"

#include <errno.h>

#include <psa/crypto.h>

static const struct etch_span password = {(const uint8_t *)"passwd", 6};
static const struct etch_span salt = {(const uint8_t *)"salt", 4};

TEST_SUITE(password_hash);

TEST(password_hash, pbkdf2)
{
	uint8_t out[ETCH_PASSWORD_HASH_SIZE];

	CHECK_OK(etch_pbkdf2(out, password, salt, 1000));
	CHECK_HEX(out, 32, "fa9c158e678bfe94189b0b1a707a0921672fdc9f11fa978805969df312c2c8ef");
	CHECK_EQUAL(etch_pbkdf2(out, password, salt, 0), -EINVAL);
}

TEST(password_hash, aesctr_leaves_nothing_in_its_memory)
{
	static union etch_aesctr_row memory[50];
	static const union etch_aesctr_row zeros[50];
	struct etch_aesctr_cost cost = {memory, 50, 3};
	uint8_t out[ETCH_PASSWORD_HASH_SIZE];

	CHECK_OK(psa_crypto_init());
	CHECK_OK(etch_aesctr_i(out, password, salt, &cost));
	CHECK_HEX(out, 32, "fa57c33b047dc89eec77a3c89e71cab977302649de556beed1dbeca287d7a584");
	CHECK_OK(etch_aesctr_f(out, password, salt, &cost));
	CHECK_HEX(out, 32, "25d23e9c17738505749f7d8bef085e26fc475d1d7b9ef1365962400e3a4ed6e4");
	CHECK_BYTES(memory[0].bytes, zeros[0].bytes, sizeof(memory));
	cost.rows = 0;
	CHECK_EQUAL(etch_aesctr_i(out, password, salt, &cost), -EINVAL);
}
