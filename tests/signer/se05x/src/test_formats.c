/* The driver against published bytes, so that it and the model cannot share a mistake. */
#include "bench.h"
#include "etch_test.h"

#include <etch/se05x_tlv.h>

#include <errno.h>

TEST_SUITE(se05x_formats);

/* A session from the tests of Osmocom's pySim (SCP03_Test_AES128_33). */
#define CARD_REPLY "000000000000000000003003703b1aca81e821f219081cdc01c26b372d000003"
#define EID_REPLY                                                                                  \
	"f3ba2b1013aa6224f5e1c138d71805c569e5439b47576260b75fc021b25097cb2e68f8a0144975b99000"

static struct etch_scp03 session;
static struct etch_scp03_keys keys;
static uint8_t wire[ETCH_SCP03_COMMAND_MAX];

static int start(const char *reply_hex)
{
	uint8_t challenge[8];
	uint8_t reply[40];

	for (size_t i = 0; i < sizeof(keys); i++) {
		((uint8_t *)&keys)[i] = (uint8_t)i;
	}
	test_unhex(challenge, "fdf38259a1e0de44");
	return etch_scp03_start(&session, wire, &keys, challenge, reply,
				test_unhex(reply, reply_hex));
}

static bool wraps(const char *header, const char *data, const char *expected)
{
	uint8_t bytes[16];
	struct etch_apdu command = {.data = bytes, .size = test_unhex(bytes, data)};

	test_unhex(command.header, header);

	int size = etch_scp03_wrap(&session, wire, &command);

	return size > 0 && test_equals_hex(wire, size, expected);
}

TEST(se05x_formats, scp03_equals_a_published_session)
{
	uint8_t plain[64];

	CHECK_OK(start(CARD_REPLY));
	CHECK_HEX(wire, ETCH_SCP03_AUTHENTICATE_SIZE, "84823300108c36f96bcc00724a4e13ad591d7da3f0");
	CHECK(wraps("80e29100", "bf3e035c015a",
		    "84e2910018267a85dfe4a98fca6fb0527e0dfecce4914e40401433c87f"));
	CHECK_EQUAL(etch_scp03_unwrap(&session, plain, wire, test_unhex(wire, EID_REPLY)), 21);
	CHECK_HEX(plain, 21, "bf3e125a1089882119900000000000000000000005");
	CHECK(wraps("80f22002", "", "84f2200208ac6a59024bed84cc"));
	CHECK(wraps("80ca0066", "", "84ca006608409912ad8fb7aed0"));
	CHECK(wraps("80f22002", "4f0212345c054f9f70c5",
		    "84f22002185f3dafc3ac14c381536a488bf44e06d056df9d74dbd21e5a"));
}

TEST(se05x_formats, scp03_refuses_each_changed_bit_and_length)
{
	uint8_t plain[64];

	CHECK_EQUAL(start("000000000000000000003003703b1aca81e821f219081cdc01c26b372c"), -EACCES);
	CHECK_EQUAL(start(CARD_REPLY "00"), -EBADMSG);
	CHECK_OK(start(CARD_REPLY));
	CHECK(wraps("80e29100", "bf3e035c015a",
		    "84e2910018267a85dfe4a98fca6fb0527e0dfecce4914e40401433c87f"));

	size_t size = test_unhex(wire, EID_REPLY);

	for (size_t bit = 0; bit < 8 * size; bit++) {
		wire[bit / 8] ^= 1 << bit % 8;
		CHECK_EQUAL(etch_scp03_unwrap(&session, plain, wire, size), -EBADMSG);
		wire[bit / 8] ^= 1 << bit % 8;
	}
	for (size_t cut = 0; cut < size; cut++) {
		CHECK_EQUAL(etch_scp03_unwrap(&session, plain, wire, cut), -EBADMSG);
	}
}

TEST(se05x_formats, put_key_has_the_published_check_value)
{
	struct etch_scp03_keys next;
	uint8_t data[ETCH_SCP03_PUT_KEY_SIZE];
	uint8_t expected[ETCH_SCP03_KEY_CHECK_SIZE];

	/* FIPS 197's example for the encryption, and GlobalPlatform's test key for the check. */
	CHECK_OK(start(CARD_REPLY));
	test_unhex(keys.dek, "000102030405060708090a0b0c0d0e0f");
	test_unhex(next.enc, "00112233445566778899aabbccddeeff");
	test_unhex(next.mac, "404142434445464748494a4b4c4d4e4f");
	test_unhex(next.dek, "404142434445464748494a4b4c4d4e4f");
	CHECK_OK(etch_scp03_put_key(data, expected, 0x0b, &keys, &next));
	CHECK_HEX(data, 21, "0b88111069c4e0d86a7b0430d8cdb78070b4c55a03");
	CHECK_HEX(&data[43], 4, "03504a77");
	CHECK_HEX(&expected[4], 6, "504a77504a77");
}

TEST(se05x_formats, the_first_frames_are_nxps)
{
	bench_init(MODEL_SE051C);
	CHECK_EQUAL(bench_public_key(), -ENOENT);
	CHECK_HEX(bench.written, 10, "5ac000fffc5acf00377f");
	CHECK_HEX(&bench.written[10], 25, "5a001600a4040010a000000396545300000001030000000000");
	CHECK_HEX(&bench.written[37], 8, "5a400d80500b0008");
}

static int parse_der(struct etch_signature *out, const char *hex)
{
	uint8_t der[80];

	return etch_der_signature(out, (struct etch_span){der, test_unhex(der, hex)});
}

#define FF31 "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"

TEST(se05x_formats, der_integers_of_any_length_are_aligned)
{
	struct etch_signature signature;

	CHECK_OK(parse_der(&signature, "3026022100ff" FF31 "020105"));
	CHECK_HEX(signature.r, 32, "ff" FF31);
	CHECK_HEX(signature.s, 32,
		  "0000000000000000000000000000000000000000000000000000000000000005");
	CHECK_OK(parse_der(&signature, "3044022000" FF31 "02207f" FF31));
	CHECK_HEX(signature.r, 32, "00" FF31);
	CHECK_HEX(signature.s, 32, "7f" FF31);
}

TEST(se05x_formats, malformed_der_is_refused)
{
	static const char *const cases[] = {
		"",                   /* Nothing. */
		"3003020101",         /* No s. */
		"30050200020101",     /* An empty r. */
		"3006020180020101",   /* A negative r. */
		"300602010102010100", /* A byte after the pair. */
		"300702010102010100", /* A byte inside it. */
		"3007020101020101",   /* Too long a length. */
		"3080020101020101",   /* No length. */
		("3026022101ff" FF31 "020101"),
	};
	struct etch_signature signature;

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		CHECK_EQUAL(parse_der(&signature, cases[i]), -EBADMSG);
	}
}

TEST(se05x_formats, tlv_takes_each_form_of_length)
{
	uint8_t bytes[16];
	struct etch_span input = {bytes, test_unhex(bytes, "4101aa428101bb43820001cc448200")};
	struct etch_span value;

	for (uint8_t i = 0; i < 3; i++) {
		CHECK(!etch_tlv_take(&input, &value, 0x40));
		CHECK(etch_tlv_take(&input, &value, 0x41 + i));
		CHECK(value.size == 1 && value.bytes[0] == 0xaa + 0x11 * i);
	}
	CHECK(!etch_tlv_take(&input, &value, 0x44));
}
