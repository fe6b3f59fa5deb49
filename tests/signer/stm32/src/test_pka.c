#include "etch_test.h"
#include "model_curve.h"
#include "pka_model.h"
#include "signer_doubles.h"

#include <errno.h>

TEST_SUITE(stm32_pka);

static struct pka_model model;
static struct test_vault vault;
static struct test_entropy entropy;
static struct etch_stm32_pka pka;
static struct etch_key key;
static uint8_t secret[32];

static void start(enum etch_pka_version version, const char *secret_hex)
{
	pka_model_init(&model, version);
	test_vault_init(&vault);
	test_entropy_init(&entropy, version);
	pka = (struct etch_stm32_pka){
		.bus = &model.bus, .vault = &vault.vault, .entropy = &entropy.entropy};
	key = etch_stm32_pka_key(&pka);
	test_unhex(secret, secret_hex);
	entropy.next = secret;
}

static void check_left_clean(void)
{
	CHECK(!model.held && pka_model_ram_is_clear(&model));
	if (model.violation != NULL) {
		TEST_FAIL("the driver broke a rule: %s", model.violation);
	}
}

#define EIP155_KEY "4646464646464646464646464646464646464646464646464646464646464646"

static void check_eip155_example(void)
{
	struct etch_signature signature;
	uint8_t digest[32];

	test_unhex(digest, "daf5a779ae972f972197303d7b574746c7ef83eadac0f2791ad23db92e4c8e53");
	CHECK_OK(key.ops->sign(key.context, &signature, digest, NULL));
	CHECK_OK(etch_secp256k1_fold(&signature));
	CHECK_HEX(signature.r, 32,
		  "28ef61340bd939bc2195fe537567866003e1a15d3c71ff63e1590620aa636276");
	CHECK_HEX(signature.s, 32,
		  "67cbe9d8997f761aecb703304b3800ccf555c9f3dc64214b297fb1966a3b6d83");
	CHECK_EQUAL(signature.recovery, 0);
	check_left_clean();
}

TEST(stm32_pka, signs_the_example_of_eip155)
{
	for (enum etch_pka_version version = ETCH_PKA_V1; version <= ETCH_PKA_V2; version++) {
		uint8_t point[64];

		start(version, EIP155_KEY);
		CHECK_EQUAL(key.ops->public_key(key.context, point), -ENOENT);
		CHECK_OK(key.ops->generate(key.context));
		CHECK_EQUAL(key.ops->generate(key.context), -EEXIST);
		check_eip155_example();
		CHECK_EQUAL(model.slept_ms, 0);
	}
}

TEST(stm32_pka, the_recovery_id_leads_to_the_public_key)
{
	static const char *const secrets[] = {
		"0000000000000000000000000000000000000000000000000000000000000001",
		"00000000000000000000000000000001a2b3c4d5e6f708192a3b4c5d6e7f8091",
		"fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364140",
	};

	for (unsigned int i = 0; i < 18; i++) {
		struct etch_signature signature;
		uint8_t expected[64], point[64], digest[32], extra[32];

		start(i & 1 ? ETCH_PKA_V1 : ETCH_PKA_V2, secrets[i % 3]);
		CHECK_OK(key.ops->generate(key.context));
		CHECK(model_curve_multiply(expected, secret));
		CHECK_OK(key.ops->public_key(key.context, point));
		CHECK_BYTES(point, expected, 64);

		memset(digest, i < 6 ? 0xff : (int)i - 6, sizeof(digest));
		memset(extra, (int)i, sizeof(extra));
		CHECK_OK(key.ops->sign(key.context, &signature, digest, extra));
		CHECK_OK(etch_secp256k1_fold(&signature));
		CHECK_OK(etch_secp256k1_recover(point, &signature, digest));
		CHECK_BYTES(point, expected, 64);
		check_left_clean();
	}
}

TEST(stm32_pka, each_fault_gives_its_errno_a_wiped_ram_and_then_recovery)
{
	static const int errors[PKA_FAULT_COUNT] = {
		[PKA_NEVER_STARTS] = -ETIMEDOUT, [PKA_NEVER_FINISHES] = -ETIMEDOUT,
		[PKA_RAM_ERROR] = -EIO,          [PKA_ADDRESS_ERROR] = -EIO,
		[PKA_OPERATION_ERROR] = -EIO,    [PKA_BAD_RESULT] = -EIO,
		[PKA_GLITCHED_POINT] = -EFAULT,  [PKA_RESET_MIDWAY] = -ETIMEDOUT,
	};
	static const struct etch_signature nothing;

	for (enum etch_pka_version version = ETCH_PKA_V1; version <= ETCH_PKA_V2; version++) {
		start(version, EIP155_KEY);
		CHECK_OK(key.ops->generate(key.context));
		for (enum pka_fault fault = PKA_NEVER_STARTS; fault < PKA_FAULT_COUNT; fault++) {
			struct etch_signature signature;
			uint8_t point[64];

			model.fault = fault;
			CHECK_EQUAL(key.ops->public_key(key.context, point), errors[fault]);
			CHECK_EQUAL(key.ops->sign(key.context, &signature, secret, NULL),
				    errors[fault]);
			CHECK_BYTES(&signature, &nothing, sizeof(signature));
			check_left_clean();
			model.fault = PKA_HEALTHY;
			check_eip155_example();
		}
	}
}

TEST(stm32_pka, the_model_notices_a_driver_for_the_other_version)
{
	struct etch_pka_bus bus;
	uint8_t point[64];

	start(ETCH_PKA_V2, EIP155_KEY);
	bus = model.bus;
	bus.version = ETCH_PKA_V1;
	pka.bus = &bus;
	CHECK_OK(key.ops->generate(key.context));
	CHECK(key.ops->public_key(key.context, point) != 0);
	CHECK(model.violation != NULL);
}
