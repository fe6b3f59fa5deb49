/* The same seeded keys and digests for every library. Each result is checked. */
#include "etch_test.h"
#include "meter.h"
#include "subject.h"

#define VECTORS 16

static struct {
	uint8_t key[32], digest[32], extra[32];
} input;
static struct etch_signature signature;
static uint8_t public_key[64];
static uint8_t recovered[64];

static void keygen(void)
{
	CHECK(subject_keygen(public_key, input.key));
}

static void sign(void)
{
	CHECK(subject_sign(&signature, input.digest, input.key, input.extra));
}

static void verify(void)
{
	CHECK(subject_verify(&signature, input.digest, public_key));
}

static void recover(void)
{
	CHECK(subject_recover(recovered, &signature, input.digest));
}

/* After a boot, a signer seeds its blinding and works out its address before it signs. */
static void measure_the_first(void)
{
	struct meter meter = {0};

	memset(input.key, 0x46, sizeof(input.key));
	meter_start(&meter);
	subject_seed(input.extra);
	keygen();
	sign();
	meter_stop(&meter);
	meter_report(&meter, "first-signature", 1);
}

TEST(bench, curve)
{
	struct {
		const char *name;
		void (*run)(void);
		struct meter meter;
	} steps[] = {{"keygen", keygen, {0}},
		     {"sign", sign, {0}},
		     {"verify", verify, {0}},
		     {"recover", recover, {0}}};
	size_t count = subject_recovers ? 4 : 3;
	uint64_t random = 1;

	test_random_bytes(&random, input.extra, sizeof(input.extra));
	measure_the_first();
	for (size_t vector = 0; vector < VECTORS; vector++) {
		test_random_bytes(&random, (uint8_t *)&input, sizeof(input));
		for (size_t i = 0; i < count; i++) {
			meter_start(&steps[i].meter);
			steps[i].run();
			meter_stop(&steps[i].meter);
		}
		CHECK(!subject_recovers || memcmp(recovered, public_key, sizeof(public_key)) == 0);
	}
	for (size_t i = 0; i < count; i++) {
		meter_report(&steps[i].meter, steps[i].name, VECTORS);
		meter_stack(steps[i].name, steps[i].run);
	}
}
