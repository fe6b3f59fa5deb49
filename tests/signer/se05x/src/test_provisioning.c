/* No error or power cut may replace the key, or lock the host out. */
#include "bench.h"
#include "etch_test.h"

#include <errno.h>

TEST_SUITE(se05x_provisioning);

static void finish(void)
{
	bool had_key = bench.chip.memory.keys_made > 0;

	CHECK_EQUAL(bench_public_key(), had_key ? 0 : -ENOENT);
	CHECK_EQUAL(bench_generate(), had_key ? -EEXIST : 0);
	bench_check_provisioned();
}

/* Sends a command past the driver, as anyone on the bus could, and returns its status. */
static int send_plain(const char *hex)
{
	uint8_t apdu[SE05X_MODEL_APDU_MAX];

	se05x_model_process(&bench.chip, apdu,
			    test_unhex(apdu, "00a4040010a000000396545300000001030000000000"));

	size_t size = se05x_model_process(&bench.chip, apdu, test_unhex(apdu, hex));

	return apdu[size - 2] << 8 | apdu[size - 1];
}

TEST(se05x_provisioning, each_variant_is_bound_and_makes_one_key)
{
	for (enum se05x_variant variant = MODEL_SE050C; variant <= MODEL_SE052F; variant++) {
		bench_init(variant);
		CHECK_EQUAL(bench_sign(), -ENOENT);
		CHECK_EQUAL(bench.vault.writes + bench.chip.key_changes, 0);
		finish();
		bench_restart_host();
		finish();
		CHECK_EQUAL(bench.chip.memory.key_rights, 0x10220000);
		CHECK_EQUAL(send_plain("8004002706410445544348"), 0x6985);
	}
}

TEST(se05x_provisioning, a_variant_without_ecdsa_is_left_alone)
{
	bench_init(MODEL_SE050B);
	CHECK_EQUAL(bench_generate(), -ENOTSUP);
	CHECK_EQUAL(bench.vault.writes, 0);
}

TEST(se05x_provisioning, a_cut_at_any_transfer_is_survived)
{
	for (unsigned int kind = 0; kind < 8; kind++) {
		uint32_t cut_at = 1;

		for (;; cut_at++) {
			bench_init(kind & 1 ? MODEL_SE051C : MODEL_SE050C);
			bench.chip.lists_unfinished_curve = kind & 2;
			bench.chip.extensions = kind == 0;
			bench.cut_at = cut_at;
			if (bench_generate() == 0) {
				break;
			}
			if (kind & 4) {
				se05x_model_power_cycle(&bench.chip);
			}
			bench_restart_host();
			finish();
		}
		CHECK(cut_at > 60);
	}
}

TEST(se05x_provisioning, cut_after_cut_is_survived)
{
	uint64_t random = 3;

	for (int run = 0; run < 60; run++) {
		uint32_t life = 40;
		int error;

		bench_init(run % 3);
		bench.chip.lists_unfinished_curve = run & 1;
		do {
			bench_restart_host();
			bench.cut_at = 1 + test_random(&random) % life;
			life += 5;
			CHECK(life < 1000);
			error = bench_generate();
		} while (error == -ETIMEDOUT || error == -EIO);
		bench_restart_host();
		finish();
	}
}

TEST(se05x_provisioning, a_cut_in_either_vault_write_is_survived)
{
	for (unsigned int kind = 0; kind < 4; kind++) {
		bench_init(MODEL_SE050C);
		bench.vault.cut_at = 1 + kind / 2;
		bench.vault.cut_write_lands = kind & 1;
		CHECK_EQUAL(bench_generate(), -EIO);
		CHECK_EQUAL(bench.chip.key_changes, kind / 2);
		bench_restart_host();
		finish();
	}
}

TEST(se05x_provisioning, a_fault_in_any_command_is_survived)
{
	for (enum se05x_fault fault = SE05X_RESET_MIDWAY; fault <= SE05X_FORGED_REPLY; fault++) {
		for (unsigned int delay = 0;; delay++) {
			bench_init(delay & 1 ? MODEL_SE050C : MODEL_SE051C);
			bench.chip.fault = fault;
			bench.chip.fault_delay = delay;
			bench.chip.fault_limit = 1;
			(void)bench_generate();
			if (bench.chip.fault != SE05X_HEALTHY) {
				CHECK(delay > 12);
				break;
			}
			finish();
		}
	}
}

TEST(se05x_provisioning, no_error_reads_as_an_empty_chip)
{
	bench_init(MODEL_SE050C);
	finish();
	/* Even a key that the chip would let us replace. */
	bench.chip.memory.key_rights |= 0x00080000;
	for (enum se05x_fault fault = SE05X_NACK; fault < SE05X_BAD_DER; fault++) {
		bench_restart_host();
		bench.chip.fault = fault;

		int error = bench_public_key();

		CHECK(error < 0 && error != -ENOENT);
		CHECK(bench_generate() < 0);
		bench.chip.fault = SE05X_HEALTHY;
		finish();
	}
}

TEST(se05x_provisioning, a_vault_that_fails_is_never_taken_for_empty)
{
	bench_init(MODEL_SE051C);
	finish();
	bench_restart_host();
	bench.vault.read_error = -EIO;
	CHECK_EQUAL(bench_generate(), -EIO);
	bench.vault.read_error = 0;
	bench.vault.bytes[0]++;
	CHECK_EQUAL(bench_generate(), -EBADMSG);
	bench.vault.bytes[0]--;
	CHECK_EQUAL(bench.vault.writes, 2);
	finish();
}

TEST(se05x_provisioning, keys_are_not_rotated_without_entropy_or_a_vault_that_keeps_them)
{
	bench_init(MODEL_SE051C);
	bench.entropy.error = -ENODEV;
	CHECK_EQUAL(bench_generate(), -ENODEV);
	bench.entropy.error = 0;
	bench.vault.read_error = -ENOENT;
	CHECK_EQUAL(bench_generate(), -EIO);
	CHECK_EQUAL(bench.chip.key_changes, 0);
}

TEST(se05x_provisioning, a_bound_host_sends_nothing_to_a_chip_with_factory_keys)
{
	bench_init(MODEL_SE051C);
	finish();
	se05x_model_init(&bench.chip, MODEL_SE051C, 9);
	bench_restart_host();
	CHECK_EQUAL(bench_public_key(), -EACCES);
	CHECK_EQUAL(bench_generate(), -EACCES);
	CHECK_EQUAL(bench.chip.key_changes + bench.chip.memory.keys_made, 0);
}

TEST(se05x_provisioning, a_bound_chip_refuses_another_host)
{
	bench_init(MODEL_SE051C);
	finish();
	test_vault_init(&bench.vault);
	bench_restart_host();
	CHECK_EQUAL(bench_public_key(), -EACCES);
	CHECK_EQUAL(bench_generate(), -EACCES);
	CHECK(bench.chip.violation == NULL);
}

TEST(se05x_provisioning, a_chip_that_cannot_be_closed_to_others_gets_no_key)
{
	bench_init(MODEL_SE051C);
	CHECK_EQUAL(send_plain("804107000c41047fff0207420401020304"), 0x9000);
	CHECK_EQUAL(bench_generate(), -EACCES);
	CHECK_EQUAL(bench.chip.memory.keys_made, 0);
}

TEST(se05x_provisioning, a_bench_key_leaves_the_chip_unbound_yet_cannot_be_replaced)
{
	bench_init(MODEL_SE050C);
	bench.driver.keep_factory_keys = true;
	CHECK(etch_se05x_key(&bench.driver).predictable);
	CHECK_OK(bench_generate());
	CHECK_OK(bench_sign());
	CHECK_EQUAL(bench.vault.writes + bench.chip.key_changes, 0);
	CHECK_EQUAL(send_plain("8001610009410445544348420110"), 0x6986);
	CHECK_EQUAL(send_plain("8004002806410445544348"), 0x6986);

	/* Without the option, the first signature binds it. */
	bench_restart_host();
	bench_check_provisioned();
}

TEST(se05x_provisioning, each_session_has_a_fresh_challenge)
{
	uint8_t first[8];

	bench_init(MODEL_SE050C);
	CHECK_EQUAL(bench_public_key(), -ENOENT);
	memcpy(first, bench.chip.channel.challenges, sizeof(first));
	bench_restart_host();
	CHECK_EQUAL(bench_public_key(), -ENOENT);
	CHECK(memcmp(first, bench.chip.channel.challenges, sizeof(first)) != 0);
}
