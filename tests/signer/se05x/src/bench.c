#include "bench.h"

#include "etch_test.h"

#include <errno.h>

struct bench bench;

static bool begin_transfer(void)
{
	if (bench.now_us - bench.last_transfer_us < 100) {
		bench.chip.violation = "transfers are a guard time apart";
	}
	bench.last_transfer_us = bench.now_us;
	bench.transfers++;
	if (bench.cut_at == 0 || bench.transfers < bench.cut_at) {
		return true;
	}
	/* A dead host writes nothing, and need not be waited for. */
	bench.vault.cut_at = 1;
	bench.vault.cut_write_lands = false;
	bench.now_us += 1000000;
	return false;
}

static int write_bytes(void *context, const uint8_t *bytes, size_t size)
{
	int error = begin_transfer() ? se05x_model_write(context, bytes, size) : -EIO;

	if (error == 0 && size <= sizeof(bench.written) - bench.written_size) {
		memcpy(&bench.written[bench.written_size], bytes, size);
		bench.written_size += size;
	}
	return error;
}

static int read_bytes(void *context, uint8_t *out, size_t size)
{
	return begin_transfer() ? se05x_model_read(context, out, size) : -EIO;
}

static void sleep_us(void *context, uint32_t duration_us)
{
	(void)context;
	bench.now_us += duration_us;
}

static uint64_t now_ms(void *context)
{
	(void)context;
	return bench.now_us / 1000;
}

void bench_restart_host(void)
{
	bench.driver = (struct etch_se05x){
		.link = {.bus = {write_bytes, read_bytes, sleep_us, NULL, &bench.chip},
			 .clock = {now_ms, NULL}},
		.entropy = &bench.entropy.entropy,
		.vault = &bench.vault.vault,
		.object_id = BENCH_OBJECT_ID,
	};
	bench.key = etch_se05x_key(&bench.driver);
	bench.transfers = 0;
	bench.cut_at = 0;
	bench.vault.cut_at = 0;
	bench.written_size = 0;
}

void bench_init(enum se05x_variant variant)
{
	se05x_model_init(&bench.chip, variant, 1);
	test_vault_init(&bench.vault);
	test_entropy_init(&bench.entropy, 2);
	bench_restart_host();
}

int bench_generate(void)
{
	return bench.key.ops->generate(bench.key.context);
}

int bench_public_key(void)
{
	uint8_t point[64];
	int error = bench.key.ops->public_key(bench.key.context, point);

	if (error == 0 && memcmp(point, bench.chip.memory.public_key, sizeof(point)) != 0) {
		return 1;
	}
	return error;
}

int bench_sign(void)
{
	struct etch_signature signature;
	uint8_t digest[32];

	test_random_bytes(&bench.entropy.state, digest, sizeof(digest));

	int error = bench.key.ops->sign(bench.key.context, &signature, digest, NULL);

	if (error == 0 &&
	    (etch_secp256k1_fold(&signature) != 0 ||
	     etch_secp256k1_verify(&signature, digest, bench.chip.memory.public_key) != 0)) {
		return 1;
	}
	return error;
}

void bench_check_provisioned(void)
{
	CHECK_OK(bench_public_key());
	CHECK_OK(bench_sign());
	CHECK_EQUAL(bench.chip.memory.keys_made, 1);
	CHECK_EQUAL(bench.chip.memory.curves_erased, 0);
	CHECK_EQUAL(bench.chip.key_changes, 1);
	CHECK(bench.chip.memory.channel_required);
	if (bench.chip.violation != NULL) {
		TEST_FAIL("the driver broke a rule: %s", bench.chip.violation);
	}
}
