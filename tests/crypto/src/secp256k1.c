#include <etch/secp256k1.h>

#include "etch_test.h"

#include <errno.h>

#define ORDER "fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141"

/* From libsecp256k1. The third is the example in EIP-155. */
static const struct vector {
	const char *key, *digest, *extra, *public_key, *r, *s;
	uint8_t recovery;
} vectors[] = {
	{"0000000000000000000000000000000000000000000000000000000000000001",
	 "a0dc65ffca799873cbea0ac274015b9526505daaaed385155425f7337704883e", NULL,
	 "79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"
	 "483ada7726a3c4655da4fbfc0e1108a8fd17b448a68554199c47d08ffb10d4b8",
	 "934b1ea10a4b3c1757e2b0c017d0b6143ce3c9a7e6a4a49860d7a6ab210ee3d8",
	 "2442ce9d2b916064108014783e923ec36b49743e2ffa1c4496f01a512aafd9e5", 1},
	{"fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364140",
	 "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff", NULL,
	 "79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"
	 "b7c52588d95c3b9aa25b0403f1eef75702e84bb7597aabe663b82f6f04ef2777",
	 "a7f83b5963eaf5332c633327cc967be8f4166d3f1e0b77f9761d8f4e42211e9a",
	 "58aae31be1eb1e496923bbe8ca5e843cfb89f4d986d61d4edfd7d6fc3c9cf62c", 0},
	{"4646464646464646464646464646464646464646464646464646464646464646",
	 "daf5a779ae972f972197303d7b574746c7ef83eadac0f2791ad23db92e4c8e53", NULL,
	 "4bc2a31265153f07e70e0bab08724e6b85e217f8cd628ceb62974247bb493382"
	 "ce28cab79ad7119ee1ad3ebcdb98a16805211530ecc6cfefa1b88e6dff99232a",
	 "28ef61340bd939bc2195fe537567866003e1a15d3c71ff63e1590620aa636276",
	 "67cbe9d8997f761aecb703304b3800ccf555c9f3dc64214b297fb1966a3b6d83", 0},
	{"7fffffffffffffffffffffffffffffff5d576e7357a4501ddfe92f46681b20a0",
	 "0000000000000000000000000000000000000000000000000000000000000000",
	 "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb",
	 "00000000000000000000003b78ce563f89a0ed9414f5aa28ad0d96d6795f9c63"
	 "3f3979bf72ae8202983dc989aec7f2ff2ed91bdd69ce02fc0700ca100e59ddf3",
	 "dc79326e41329d5bfa146e720c1f2491dd8491c6e6c08ae430b94a222a7fac62",
	 "16ada17a22b6db520211a908f232778a61b2a3a85755b53624a47a697a98b7ed", 1},
	{"2c70e12b7a0646f92279f427c7b38e7334d8e5389cff167a1dc30e73f826b683",
	 "fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141",
	 "3e23e8160039594a33894f6564e1b1348bbd7a0088d42c4acb73eeaed59c009d",
	 "df42306e8672b7812987479140df7e71f8af65e58fb17909d9787a3351a89377"
	 "159c8cad9ad22a85306901958c642356c5574e4c0f248796e964a30ad9716555",
	 "5889947c437e891d5daef8b690c25d01bca15829cb0b4792fdad1174c88ec6e4",
	 "369f2c8bbea9b079a0d34633a794c02dfb103caff8c1ece77009303cc96745ec", 1},
	{"015f7e6bc5aeaf483724089e9252cc13b50951a6b69412522765cff4d780306e",
	 "e788103ee15318fcd2af9b73b4ebbb33a903b020de7b307d71f5fed0f433e548",
	 "0000000000000000000000000000000000000000000000000000000000000000",
	 "60b2003c386519fc9eadf2b5cf124dd8eea4c4e68d5e154050a9346ea98ce600"
	 "126a4b1e1929540fb3507fb82a8ac47829176f8db52da97278c288896fe17992",
	 "7d63094a0e65dacf77c9b160347230ec90443748cb46c61a71e5172e7f243070",
	 "32921622b2e0dfdf72bbf0e8729729a374eb3f114e14b85481f49df2a5c7a0ad", 0},
};

struct example {
	struct etch_secp256k1 context;
	struct etch_signature signature;
	uint8_t key[32], digest[32], public_key[64];
};

static void load(struct example *out, const struct vector *vector)
{
	test_unhex(out->key, vector->key);
	test_unhex(out->digest, vector->digest);
	test_unhex(out->public_key, vector->public_key);
	test_unhex(out->signature.r, vector->r);
	test_unhex(out->signature.s, vector->s);
	out->signature.recovery = vector->recovery;
	etch_secp256k1_seed(&out->context, out->signature.r);
}

TEST_SUITE(secp256k1);

TEST(secp256k1, agrees_with_libsecp256k1)
{
	for (size_t i = 0; i < sizeof(vectors) / sizeof(vectors[0]); i++) {
		struct example e;
		struct etch_signature signature;
		uint8_t extra[32];
		uint8_t public_key[64];
		bool hedged = vectors[i].extra != NULL;

		load(&e, &vectors[i]);
		test_unhex(extra, hedged ? vectors[i].extra : "");
		CHECK(etch_secp256k1_key_valid(e.key));
		CHECK_OK(etch_secp256k1_public_key(&e.context, public_key, e.key));
		CHECK_BYTES(public_key, e.public_key, 64);
		CHECK_OK(etch_secp256k1_sign(&e.context, &signature, e.digest, e.key,
					     hedged ? extra : NULL));
		CHECK_BYTES(&signature, &e.signature, sizeof(signature));
		CHECK_OK(etch_secp256k1_verify(&signature, e.digest, e.public_key));

		memset(public_key, 0, sizeof(public_key));
		CHECK_OK(etch_secp256k1_recover(public_key, &signature, e.digest));
		CHECK_BYTES(public_key, e.public_key, 64);
		signature.recovery = 0xff;
		CHECK_OK(etch_secp256k1_find_recovery(&signature, e.digest, e.public_key));
		CHECK_EQUAL(signature.recovery, e.signature.recovery);
	}
}

TEST(secp256k1, refuses_keys_out_of_range)
{
	static const char *const keys[] = {
		"0000000000000000000000000000000000000000000000000000000000000000",
		ORDER,
		"ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff",
	};

	for (size_t i = 0; i < sizeof(keys) / sizeof(keys[0]); i++) {
		struct example e;

		load(&e, &vectors[0]);
		test_unhex(e.key, keys[i]);
		CHECK(!etch_secp256k1_key_valid(e.key));
		CHECK_EQUAL(etch_secp256k1_public_key(&e.context, e.public_key, e.key), -EINVAL);
		CHECK_EQUAL(etch_secp256k1_sign(&e.context, &e.signature, e.digest, e.key, NULL),
			    -EINVAL);
		CHECK_HEX(e.signature.s, 32, keys[0]);
	}
}

TEST(secp256k1, a_fault_releases_nothing)
{
	static const struct etch_signature zeros;
	struct example e;

	load(&e, &vectors[2]);
	e.context.point[1][3] ^= 4;
	CHECK_EQUAL(etch_secp256k1_sign(&e.context, &e.signature, e.digest, e.key, NULL), -EFAULT);
	CHECK_BYTES(&e.signature, &zeros, sizeof(zeros));
	memset(&e.context, 0, sizeof(e.context));
	CHECK_EQUAL(etch_secp256k1_public_key(&e.context, e.public_key, e.key), -EFAULT);
	CHECK_BYTES(e.public_key, &zeros, 64);
}

TEST(secp256k1, damage_to_any_word_of_the_context_is_refused)
{
	struct example e;

	load(&e, &vectors[2]);

	const struct etch_secp256k1 seeded = e.context;

	for (size_t word = 0; word < sizeof(seeded) / 4; word++) {
		e.context = seeded;
		((uint32_t *)&e.context)[word] ^= 1U << word % 32;
		CHECK_EQUAL(etch_secp256k1_sign(&e.context, &e.signature, e.digest, e.key, NULL),
			    -EFAULT);
	}
}

TEST(secp256k1, each_use_changes_every_word_of_the_blinding)
{
	struct example e;
	struct etch_signature signature;

	load(&e, &vectors[2]);
	for (size_t turn = 0; turn < 3; turn++) {
		const struct etch_secp256k1 before = e.context;

		CHECK_OK(etch_secp256k1_sign(&e.context, &signature, e.digest, e.key, NULL));
		CHECK_BYTES(&signature, &e.signature, sizeof(signature));
		for (size_t word = 0; word < sizeof(before) / 4; word++) {
			CHECK(((const uint32_t *)&before)[word] != ((uint32_t *)&e.context)[word]);
		}
	}
}

TEST(secp256k1, refuses_what_was_changed)
{
	struct example e;

	load(&e, &vectors[2]);

	uint8_t *const parts[] = {e.digest, e.signature.r, e.signature.s, e.public_key};

	for (size_t i = 0; i < 4; i++) {
		int expected = parts[i] == e.public_key ? -EINVAL : -EBADMSG;

		parts[i][17] ^= 1;
		CHECK_EQUAL(etch_secp256k1_public_key_valid(e.public_key), expected != -EINVAL);
		CHECK_EQUAL(etch_secp256k1_verify(&e.signature, e.digest, e.public_key), expected);
		CHECK_EQUAL(etch_secp256k1_find_recovery(&e.signature, e.digest, e.public_key),
			    expected);
		parts[i][17] ^= 1;
	}
	e.signature.recovery = 4;
	CHECK_EQUAL(etch_secp256k1_recover(e.public_key, &e.signature, e.digest), -EBADMSG);
}

TEST(secp256k1, folds_high_s)
{
	static const char high_s[] =
		"98341627668089e51348fccfb4c7ff31c55912f2d2e47ef09652acf665fad3be";
	struct example e;

	load(&e, &vectors[2]);

	struct etch_signature other = e.signature;

	CHECK_OK(etch_secp256k1_fold(&other));
	CHECK_BYTES(&other, &e.signature, sizeof(other));

	test_unhex(other.s, high_s);
	other.recovery ^= 1;
	CHECK_EQUAL(etch_secp256k1_verify(&other, e.digest, e.public_key), -EBADMSG);
	CHECK_EQUAL(etch_secp256k1_recover(e.public_key, &other, e.digest), -EBADMSG);
	CHECK_OK(etch_secp256k1_fold(&other));
	CHECK_BYTES(&other, &e.signature, sizeof(other));

	test_unhex(other.s, high_s);
	other.recovery = 0xff;
	CHECK_OK(etch_secp256k1_fold(&other));
	CHECK_EQUAL(other.recovery, 0xff);

	test_unhex(other.s, ORDER);
	CHECK_EQUAL(etch_secp256k1_fold(&other), -EBADMSG);
}

/* From RFC 6979 written with Python's hmac. */
TEST(secp256k1, nonces_follow_rfc_6979)
{
	struct example e;
	uint8_t nonce[32];

	load(&e, &vectors[0]);
	etch_secp256k1_nonce(nonce, e.digest, e.key, NULL, 0);
	CHECK_HEX(nonce, 32, "8f8a276c19f4149656b280621e358cce24f5f52542772691ee69063b74f15d15");
	etch_secp256k1_nonce(nonce, e.digest, e.key, NULL, 2);
	CHECK_HEX(nonce, 32, "872b0d837884b32fafbcc50e31a1d92ff5ec12c2db539d36b0a7e69c24ef9999");
}
