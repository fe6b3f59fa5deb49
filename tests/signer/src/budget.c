#include "fixture.h"

#define MINUTE_MS 60000
#define HOUR_MS   (60 * MINUTE_MS)
#define DAY_MS    (24 * HOUR_MS)

#define BUDGET_ITEM 2

TEST_SUITE(budget);

/* A budget of 1,000 wei. */
static void begin(uint64_t refill_per_day)
{
	fixture_init();
	etch_u256_set(&fixture_policy.terms.budget, 1000);
	etch_u256_set(&fixture_policy.refill, refill_per_day);
	CHECK_OK(fixture_provision());
}

static int spend(uint64_t nonce, uint64_t wei)
{
	struct etch_tx tx;

	test_commit_tx(&tx, nonce);
	tx.type = ETCH_TX_EIP155;
	tx.gas_limit = 1;
	etch_u256_set(&tx.fee, wei);
	return fixture_sign(&tx);
}

/* Spends what is left, which must be exactly @p wei. */
static bool has_left(uint64_t wei)
{
	static uint64_t nonce = 1000;

	nonce++;
	return spend(nonce, wei + 1) != 0 && spend(nonce, wei) == 0;
}

static void run_for(uint64_t ms, uint64_t step_ms)
{
	for (uint64_t passed = 0; passed < ms; passed += step_ms) {
		fixture.clock.now_ms += step_ms;
		CHECK_OK(fixture.signer.ops->tick(fixture.signer.context));
	}
}

TEST(budget, is_spent_to_the_wei_and_no_restart_refills_it)
{
	begin(1000);
	CHECK_EQUAL(spend(0, 1001), -ERANGE);
	CHECK_OK(spend(0, 600));
	test_signer_restart(&fixture);
	CHECK(has_left(400));
	test_signer_restart(&fixture);
	CHECK_EQUAL(spend(2, 1), -EAGAIN);
	CHECK_OK(spend(2, 0));
}

TEST(budget, a_recent_nonce_costs_only_the_difference)
{
	begin(0);
	for (uint64_t nonce = 0; nonce < ETCH_BUDGET_NONCES; nonce++) {
		CHECK_OK(spend(nonce, 100));
	}
	test_signer_restart(&fixture);
	CHECK_OK(spend(0, 150));
	CHECK_OK(spend(0, 10));
	CHECK_OK(spend(0, 150));
	CHECK_OK(spend(7, 110));

	/* Nonce 9 takes the place of 1, which then costs in full. */
	CHECK_OK(spend(9, 20));
	CHECK_OK(spend(1, 100));
	CHECK(has_left(20));
}

TEST(budget, no_signature_leaves_before_the_write)
{
	for (int lands = 0; lands < 2; lands++) {
		begin(0);
		fixture.vault.cut_at = fixture.vault.writes + 1;
		fixture.vault.cut_write_lands = lands;
		CHECK_EQUAL(spend(0, 600), -EIO);
		CHECK_EQUAL(spend(0, 600), -EIO);
		fixture.vault.cut_at = 0;
		CHECK_OK(spend(0, 600));
		test_signer_restart(&fixture);
		CHECK(has_left(400));
	}
}

TEST(budget, a_refill_that_lands_though_its_write_failed_covers_nothing)
{
	begin(24000);
	CHECK_OK(spend(0, 1000));
	fixture.clock.now_ms = HOUR_MS;
	fixture.vault.cut_at = fixture.vault.writes + 1;
	fixture.vault.cut_write_lands = true;
	CHECK_EQUAL(fixture.signer.ops->tick(fixture.signer.context), -EIO);
	CHECK_EQUAL(spend(1, 1000), -EIO);
}

TEST(budget, refills_by_running_time_and_keeps_fractions)
{
	begin(240);
	CHECK_OK(spend(0, 1000));
	run_for(HOUR_MS, MINUTE_MS);
	CHECK(has_left(10));

	/* Time spent full earns nothing. */
	run_for(30ULL * DAY_MS, DAY_MS);
	CHECK(has_left(1000));
	CHECK_EQUAL(spend(1, 1), -EAGAIN);
}

TEST(budget, a_device_that_runs_for_seconds_keeps_its_refill)
{
	begin(86400);
	CHECK_OK(spend(0, 1000));
	for (int wake = 0; wake < 50; wake++) {
		test_signer_restart(&fixture);
		run_for(4000, 1000);
	}
	test_signer_restart(&fixture);
	CHECK(has_left(50 * 4));
}

TEST(budget, a_month_of_hourly_signatures_seldom_writes)
{
	begin(2400);
	fixture.vault.writes = 0;
	for (uint64_t hour = 0; hour < 30 * 24; hour++) {
		CHECK_OK(spend(hour, 50));
		run_for(HOUR_MS, 10 * MINUTE_MS);
	}
	CHECK(fixture.vault.writes <= 2 * 30 + 20);
}

TEST(budget, a_lost_record_counts_as_all_spent)
{
	begin(2400);
	test_vault_remove(&fixture.vault, BUDGET_ITEM);
	test_signer_restart(&fixture);
	CHECK_EQUAL(spend(0, 1), -EAGAIN);
	run_for(HOUR_MS, HOUR_MS);
	test_signer_restart(&fixture);
	CHECK(has_left(100));
}

TEST(budget, an_update_neither_refills_nor_backdates)
{
	begin(240);
	CHECK_OK(spend(0, 1000));
	fixture.clock.now_ms = HOUR_MS;
	fixture_policy.terms.version++;
	etch_u256_set(&fixture_policy.refill, 1000000);
	CHECK_OK(fixture_update(fixture_owner));
	CHECK(has_left(10));
}

/* The promise itself: what can be mined never passes the budget plus the refill so far. */
TEST(budget, holds_under_random_signing_cuts_and_restarts)
{
	uint16_t dearest[64] = {0};
	uint64_t random = 5;
	uint64_t earned = 0;
	uint64_t total = 0;

	begin(86400);
	for (uint32_t step = 0; step < 400; step++) {
		uint64_t nonce = (step / 8 + test_random(&random) % 12) % 64;
		uint16_t wei = (uint16_t)(test_random(&random) % 300);
		uint64_t seconds = test_random(&random) % 20;

		earned += seconds;
		fixture.clock.now_ms += 1000 * seconds;
		fixture.vault.cut_at = test_random(&random) % 8 == 0 ? fixture.vault.writes + 1 : 0;
		fixture.vault.cut_write_lands = test_random(&random) % 2;
		fixture.signer.ops->tick(fixture.signer.context);
		if (spend(nonce, wei) == 0 && wei > dearest[nonce]) {
			total += wei - dearest[nonce];
			dearest[nonce] = wei;
		}
		CHECK(total <= 1000 + earned);
		if (test_random(&random) % 6 == 0) {
			test_signer_restart(&fixture);
		}
	}
	CHECK(total > earned / 2);
}
