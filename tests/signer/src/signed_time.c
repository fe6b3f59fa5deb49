/* The budget across deep sleep: two clocks, and neither trusted alone. */
#include "fixture.h"

#define HOUR_MS  3600000ULL
#define DAY_MS   (24 * HOUR_MS)
#define START_MS 1800000000000ULL

#define BUDGET_ITEM 2

TEST_SUITE(signed_time);

static const uint8_t relay_key[32] = {9};
static uint64_t relay_ms;
static uint64_t rtc_ms;
static uint64_t next_nonce;
static uint8_t signature[65];

/* It refills by 1 wei an hour for each 100 of the budget. */
static void begin(uint64_t budget)
{
	fixture_init();
	test_address_of(fixture_policy.terms.relay, relay_key);
	etch_u256_set(&fixture_policy.terms.budget, budget);
	etch_u256_set(&fixture_policy.refill, 24 * budget / 100);
	CHECK_OK(fixture_provision());
	relay_ms = rtc_ms = START_MS;
	next_nonce = 0;
}

static int spend(uint64_t wei)
{
	struct etch_tx tx;

	test_commit_tx(&tx, next_nonce);
	tx.type = ETCH_TX_EIP155;
	tx.gas_limit = 1;
	etch_u256_set(&tx.fee, wei);

	int error = fixture_sign(&tx);

	next_nonce += error == 0;
	return error;
}

static bool has_left(uint64_t wei)
{
	return spend(wei + 1) != 0 && spend(wei) == 0;
}

static void sign_time(const uint8_t key[32])
{
	uint8_t challenge[ETCH_TIME_CHALLENGE_SIZE];

	CHECK_OK(GUARD(challenge, challenge));
	test_sign_time(signature, key, fixture.guard.account.address, challenge, relay_ms);
}

static int present(void)
{
	return GUARD(refill,
		     &(struct etch_signed_time){relay_ms, signature, rtc_ms, ETCH_CLOCK_CALENDAR});
}

static void hear_time(void)
{
	sign_time(relay_key);
	CHECK_OK(present());
}

static void sleep_for(uint64_t by_relay_ms, uint64_t by_rtc_ms)
{
	relay_ms += by_relay_ms;
	rtc_ms += by_rtc_ms;
	test_signer_restart(&fixture);
	hear_time();
}

static void exhaust(void)
{
	begin(1000);
	CHECK_OK(spend(1000));
	hear_time();
	CHECK_EQUAL(spend(1), -EAGAIN);
}

TEST(signed_time, neither_a_false_rtc_nor_a_false_relay_hurries_the_refill)
{
	exhaust();
	sleep_for(3 * HOUR_MS, 3 * HOUR_MS);
	CHECK(has_left(30));
	sleep_for(2 * HOUR_MS, 300 * DAY_MS);
	CHECK(has_left(20));
	sleep_for(300 * DAY_MS, HOUR_MS);
	CHECK(has_left(10));

	/* Neither lead was kept for later. */
	sleep_for(0, DAY_MS);
	CHECK(has_left(0));
	sleep_for(DAY_MS, 0);
	CHECK(has_left(0));
}

TEST(signed_time, a_clock_that_is_put_right_costs_one_interval)
{
	exhaust();
	sleep_for(300 * DAY_MS, HOUR_MS);
	CHECK(has_left(10));
	sleep_for(-299 * DAY_MS, HOUR_MS);
	CHECK(has_left(0));
	sleep_for(HOUR_MS, HOUR_MS);
	CHECK(has_left(10));
	sleep_for(HOUR_MS, -DAY_MS);
	CHECK(has_left(0));
	sleep_for(HOUR_MS, HOUR_MS);
	CHECK(has_left(10));
}

TEST(signed_time, relays_that_disagree_a_little_earn_that_only_once)
{
	exhaust();
	for (int turn = 0; turn < 5; turn++) {
		sleep_for(HOUR_MS / 2, DAY_MS);
		CHECK(has_left(turn == 0 ? 5 : 0));
		sleep_for(-(HOUR_MS / 2), DAY_MS);
		CHECK(has_left(0));
	}
}

TEST(signed_time, only_the_relay_answers_and_only_once)
{
	exhaust();
	relay_ms = rtc_ms = START_MS + HOUR_MS;
	sign_time(fixture_owner);
	CHECK_EQUAL(present(), -EPERM);
	sign_time(relay_key);
	relay_ms++;
	CHECK_EQUAL(present(), -EPERM);
	relay_ms--;
	CHECK_OK(present());
	CHECK_EQUAL(present(), -EPERM);

	uint8_t challenge[ETCH_TIME_CHALLENGE_SIZE];

	test_signer_restart(&fixture);
	CHECK_EQUAL(present(), -EPERM);
	CHECK_OK(GUARD(challenge, challenge));
	CHECK_EQUAL(present(), -EPERM);
}

TEST(signed_time, no_interval_counts_twice)
{
	exhaust();
	sleep_for(HOUR_MS, HOUR_MS);
	for (int restart = 0; restart < 4; restart++) {
		sleep_for(0, 0);
		CHECK(has_left(restart == 0 ? 10 : 0));
	}

	/* Nor once as running time and once as sleep. */
	fixture.clock.now_ms = 2 * HOUR_MS;
	CHECK(has_left(20));
	sleep_for(5 * HOUR_MS, 5 * HOUR_MS);
	CHECK(has_left(30));
}

TEST(signed_time, a_month_that_was_not_claimed_refills_nothing_spent_after_it)
{
	begin(1000);
	CHECK_OK(spend(600));
	hear_time();
	CHECK_OK(spend(400));
	relay_ms = rtc_ms = START_MS + 30 * DAY_MS;
	test_signer_restart(&fixture);

	/* A time signed before a signature cannot date it. */
	sign_time(relay_key);
	fixture.clock.now_ms = HOUR_MS;
	CHECK_OK(spend(10));
	CHECK_EQUAL(present(), -EPERM);
	hear_time();
	CHECK(has_left(590));
}

TEST(signed_time, an_update_changes_the_relay_and_backdates_no_rate)
{
	exhaust();
	test_address_of(fixture_policy.terms.relay, fixture_owner);
	fixture_policy.terms.version++;
	CHECK_OK(fixture_update(fixture_owner));
	relay_ms = rtc_ms = START_MS + HOUR_MS;
	sign_time(relay_key);
	CHECK_EQUAL(present(), -EPERM);
	sign_time(fixture_owner);
	CHECK_OK(present());
	CHECK(has_left(10));

	test_address_of(fixture_policy.terms.relay, relay_key);
	fixture_policy.terms.version++;
	etch_u256_set(&fixture_policy.refill, 2400);
	CHECK_OK(fixture_update(fixture_owner));
	sleep_for(DAY_MS, DAY_MS);
	CHECK(has_left(0));
	sleep_for(HOUR_MS, HOUR_MS);
	CHECK(has_left(100));
}

TEST(signed_time, hourly_wakes_seldom_write_and_a_relay_cannot_make_them)
{
	begin(10000);
	fixture.vault.writes = 0;
	for (int hour = 0; hour < 4 * 24; hour++) {
		sleep_for(HOUR_MS, HOUR_MS);
		fixture.clock.now_ms = 5000;
		CHECK_OK(spend(20 + hour % 5));
		CHECK_OK(fixture.signer.ops->tick(fixture.signer.context));
	}
	CHECK(fixture.vault.writes <= 4 * 3);

	exhaust();
	fixture.vault.writes = 0;
	for (int lie = 0; lie < 5; lie++) {
		relay_ms -= DAY_MS;
		hear_time();
		CHECK_EQUAL(spend(1), -EAGAIN);
	}
	CHECK_EQUAL(fixture.vault.writes, 0);
}

TEST(signed_time, a_record_of_format_1_keeps_what_was_spent)
{
	/* 700 wei, of which 200 for nonce 1. */
	static const uint8_t released[193] = {1, [31] = 0x02, 0xbc, [60] = 1, [72] = 200};

	begin(1000);
	CHECK_OK(fixture.vault.vault.set(&fixture.vault, BUDGET_ITEM, released, sizeof(released)));
	sleep_for(DAY_MS, DAY_MS);
	next_nonce = 1;
	CHECK(has_left(500));
	sleep_for(HOUR_MS, HOUR_MS);
	CHECK(has_left(10));
}

/* The promise itself, over every stretch of time: it is kept if this bucket never overflows. */
TEST(signed_time, holds_while_either_clock_is_true)
{
	for (uint64_t seed = 0; seed < 2; seed++) {
		uint64_t random = seed;
		uint64_t *honest = seed == 0 ? &relay_ms : &rtc_ms;
		uint64_t *liar = seed == 0 ? &rtc_ms : &relay_ms;
		uint64_t level = 0;
		uint64_t total = 0;

		begin(1000);
		for (int step = 0; step < 250; step++) {
			uint64_t hours =
				test_random(&random) % 8 == 0 ? 90 : test_random(&random) % 2;
			uint64_t wei = 1 + test_random(&random) % (step % 50 < 30 ? 20 : 500);

			*honest += hours * HOUR_MS;
			*liar += test_random(&random) % 9 * DAY_MS - DAY_MS;
			level -= level < 10 * hours ? level : 10 * hours;
			if (test_random(&random) % 2 == 0) {
				test_signer_restart(&fixture);
			} else if (test_random(&random) % 2 == 0) {
				fixture.clock.now_ms += hours * HOUR_MS;
			}
			if (test_random(&random) % 3 > 0) {
				hear_time();
			}
			fixture.vault.cut_at =
				test_random(&random) % 8 == 0 ? fixture.vault.writes + 1 : 0;
			fixture.vault.cut_write_lands = test_random(&random) % 2;
			if (spend(wei) == 0) {
				level += wei;
				total += wei;
			}
			CHECK(level <= 1000);
		}
		CHECK(total > 5000);
	}
}
