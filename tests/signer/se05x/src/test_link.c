/* T=1 under the habits and faults of a chip and its bus. */
#include "bench.h"
#include "etch_test.h"

#include <errno.h>

TEST_SUITE(se05x_link);

static void make_awkward(void)
{
	bench.chip.host_block_max = 19;
	bench.chip.chip_block_max = 23;
	bench.chip.busy_polls = 2;
	bench.chip.extensions = 1;
}

TEST(se05x_link, chains_waits_and_stray_bytes_are_handled)
{
	bench_init(MODEL_SE050C);
	make_awkward();
	bench.chip.stray_byte = true;
	CHECK_OK(bench_generate());
	bench_check_provisioned();
}

TEST(se05x_link, damage_to_any_frame_is_repaired_without_repeating_a_command)
{
	static const enum se05x_fault faults[] = {SE05X_NACK, SE05X_BAD_CRC, SE05X_HEARS_NOISE};

	bench_init(MODEL_SE051C);
	CHECK_OK(bench_generate());
	make_awkward();
	for (size_t i = 0; i < 2 * sizeof(faults) / sizeof(faults[0]); i++) {
		for (unsigned int delay = 0; bench.chip.fault == SE05X_HEALTHY; delay++) {
			bench_restart_host();
			bench.chip.commands = 0;
			bench.chip.fault = faults[i / 2];
			bench.chip.fault_delay = delay;
			bench.chip.fault_limit = 1 + i % 2;
			CHECK_OK(bench_public_key());
			/* Select, two to authenticate, exists and read. */
			CHECK_EQUAL(bench.chip.commands, 5);
		}
		bench.chip.fault = SE05X_HEALTHY;
	}
	bench_check_provisioned();
}

TEST(se05x_link, each_lasting_fault_gives_its_errno_and_then_recovery)
{
	static const int errors[SE05X_FAULT_COUNT] = {
		[SE05X_NACK] = -ETIMEDOUT,         [SE05X_HEARS_NOISE] = -EIO,
		[SE05X_ENDLESS_WAIT] = -ETIMEDOUT, [SE05X_RESET_MIDWAY] = -EIO,
		[SE05X_ERROR_STATUS] = -EIO,       [SE05X_FORGED_REPLY] = -EBADMSG,
		[SE05X_BAD_DER] = -EBADMSG,        [SE05X_BAD_CRC] = -EIO,
	};

	bench_init(MODEL_SE050C);
	CHECK_OK(bench_generate());
	for (enum se05x_fault fault = SE05X_NACK; fault < SE05X_FAULT_COUNT; fault++) {
		uint64_t start_us = bench.now_us;

		bench.chip.fault = fault;

		int error = bench_sign();

		/* Damage to a frame's first byte looks like silence. */
		CHECK_EQUAL(fault == SE05X_BAD_CRC && error == -ETIMEDOUT ? -EIO : error,
			    errors[fault]);
		CHECK(bench.now_us - start_us < 1000ULL * (ETCH_T1_PATIENCE_MS + 1000));
		bench.chip.fault = SE05X_HEALTHY;
		bench_check_provisioned();
	}
}

TEST(se05x_link, a_chip_that_lost_power_while_idle_costs_no_error)
{
	bench_init(MODEL_SE051C);
	CHECK_OK(bench_generate());
	for (int signatures = 1; signatures <= 2; signatures++) {
		for (int i = 0; i < signatures; i++) {
			CHECK_OK(bench_sign());
		}
		se05x_model_power_cycle(&bench.chip);
		CHECK_OK(bench_sign());
	}
}

static void power_cycle(void *context)
{
	bench.chip.fault = SE05X_HEALTHY;
	se05x_model_power_cycle(context);
}

TEST(se05x_link, the_enable_pin_revives_a_hung_chip)
{
	bench_init(MODEL_SE051C);
	bench.chip.fault = SE05X_NACK;
	CHECK_EQUAL(bench_generate(), -ETIMEDOUT);
	CHECK_EQUAL(bench.vault.writes, 0);
	bench.driver.link.bus.power_cycle = power_cycle;
	CHECK_OK(bench_generate());
}

TEST(se05x_link, a_chip_at_its_throughput_limit_is_restarted_with_or_without_the_pin)
{
	for (int has_pin = 0; has_pin <= 1; has_pin++) {
		bench_init(MODEL_SE052F);
		bench.driver.link.bus.power_cycle = has_pin ? power_cycle : NULL;
		CHECK_OK(bench_generate());
		CHECK_OK(bench_sign());
		bench.chip.throttled = true;
		CHECK_OK(bench_sign());

		/* With no channel open, the command that meets the limit fails. */
		bench_restart_host();
		bench.chip.throttled = true;
		CHECK_EQUAL(bench_sign(), -EIO);
		bench_check_provisioned();
	}
}
