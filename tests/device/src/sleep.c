/* Deep sleep, in which the device loses its RAM, and uploads that cannot finish. */
#include "etch_test.h"
#include "model_relay.h"

#include <errno.h>

#define MINUTE_MS 60000ULL
#define HOUR_MS   (60 * MINUTE_MS)
#define START_MS  1800000000000ULL

/* What the model relay's fee makes a commit cost. */
#define COMMIT_WEI (100 * 30000ULL)

TEST_SUITE(sleep);

static uint64_t rtc_ms;
static uint8_t leaf[ETCH_LEAF_MAX];

static void give_time(void)
{
	CHECK_OK(etch_notary_set_time(&rig.notary, rtc_ms + rig.signer.clock.now_ms,
				      ETCH_TIME_APPLICATION));
}

/* Call rig_init() first. */
static void start_at(uint64_t first_rtc_ms)
{
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	etch_notary_set_link(&rig.notary, false);
	relay_init();
	rtc_ms = first_rtc_ms;
	give_time();
}

static void start(void)
{
	rig_init(8, 1);
	start_at(START_MS);
}

static void pass(uint64_t ms)
{
	rtc_ms += rig.signer.clock.now_ms + ms;
	relay.epoch_ms += rig.signer.clock.now_ms + ms;
}

static void sleep_for(uint64_t ms)
{
	CHECK_OK(etch_notary_suspend(&rig.notary));
	pass(ms);
	CHECK_OK(rig_wake());
	give_time();
}

/* Returns what etch_upload() would, or -ETIMEDOUT if it would have to wait. */
static int upload(void)
{
	relay.clock_block++;
	etch_notary_flush(&rig.notary);
	etch_notary_set_link(&rig.notary, true);
	relay_serve(0);

	struct etch_status status = rig_status();

	etch_notary_set_link(&rig.notary, false);
	return status.settled || status.blocked != 0 ? status.blocked : -ETIMEDOUT;
}

/* Reads the leaf that lies this far before the journal's end. */
static enum etch_leaf_kind from_end(uint64_t back)
{
	CHECK(etch_log_read(&rig.notary.log, &(struct etch_log_cursor){0}, leaf, sizeof(leaf),
			    rig.notary.log.next - back) > 0);
	return etch_leaf_kind(leaf);
}

static uint64_t record_unix_time(uint8_t serial)
{
	rig_record_many(serial, 1);
	CHECK_EQUAL(from_end(1), ETCH_LEAF_READING);
	return (leaf[0] & ETCH_LEAF_UNIX_TIME) ? etch_leaf_time(leaf) : 0;
}

/* The item at this place in the clock leaf just read, taken as a number. */
static uint64_t clock_item(int place)
{
	bool failed = false;
	struct etch_rlp_reader payload =
		ETCH_RLP_READER(&leaf[ETCH_LEAF_HEADER_SIZE], 200, &failed);
	struct etch_rlp_reader items = etch_rlp_get_list(&payload);

	while (place-- > 0) {
		etch_rlp_get_bytes(&items);
	}
	return etch_rlp_get_u64(&items);
}

TEST(sleep, a_wake_adds_a_dated_reading_and_nothing_else)
{
	start();
	CHECK_EQUAL(record_unix_time(0), START_MS);
	CHECK_EQUAL(from_end(2), ETCH_LEAF_CLOCK);
	CHECK_EQUAL(clock_item(3), ETCH_TIME_APPLICATION);
	sleep_for(0);

	uint32_t writes = rig.pending.writes + rig.signer.vault.writes;

	for (uint8_t serial = 1; serial < 20; serial++) {
		sleep_for(MINUTE_MS);
		CHECK_EQUAL(record_unix_time(serial), START_MS + serial * MINUTE_MS);
		CHECK_EQUAL(rig_status().next_index, 3 + serial);
	}
	CHECK_EQUAL(rig.pending.writes + rig.signer.vault.writes, writes);
	CHECK_OK(upload());
	relay_check_serials(20);
	CHECK_EQUAL(relay_count_kind(ETCH_LEAF_BOOT), 1);
}

TEST(sleep, whatever_is_not_a_clean_wake_shows_as_a_boot)
{
	enum {
		RESTART,
		TORN,
		CLOCK_LOST,
		NO_CLOCK,
		NEW_FIRMWARE,
		CASES
	};

	for (int what = 0; what < 2 * CASES; what++) {
		start();
		rig_record_many(0, 1);
		sleep_for(MINUTE_MS);
		rig_record_many(1, 1);
		CHECK_OK(etch_notary_suspend(&rig.notary));
		rig.reading_bytes[rig.notary.log.offset] = what % CASES == TORN ? 0x12 : 0xff;
		rtc_ms -= what % CASES == CLOCK_LOST ? HOUR_MS : 0;
		rig.config.firmware.version = what % CASES == NEW_FIRMWARE ? "2" : NULL;
		CHECK_OK(what % CASES == RESTART ? rig_boot() : rig_wake());
		if (what % CASES != NO_CLOCK) {
			give_time();
		}
		/* Nor does a sleep before the next reading hide it. */
		if (what >= CASES && what % CASES != NO_CLOCK) {
			sleep_for(MINUTE_MS);
		}
		rig_record_many(2, 1);
		CHECK_EQUAL(from_end(what % CASES == NO_CLOCK ? 2 : 3), ETCH_LEAF_BOOT);
		CHECK_EQUAL(leaf[ETCH_LEAF_HEADER_SIZE + 1],
			    what % CASES == TORN ? ETCH_BOOT_TORN : 0x80);
	}
}

TEST(sleep, an_rtc_that_only_counts_is_dated_by_the_relay)
{
	rig_init(8, 1);
	start_at(5000);
	CHECK_EQUAL(record_unix_time(0), 0);
	sleep_for(HOUR_MS);
	CHECK_EQUAL(record_unix_time(1), 0);
	CHECK_EQUAL(etch_leaf_time(leaf), HOUR_MS);
	sleep_for(HOUR_MS);
	CHECK_OK(upload());
	CHECK_EQUAL(from_end(1), ETCH_LEAF_CLOCK);
	CHECK_EQUAL(etch_leaf_time(leaf) - clock_item(0), START_MS);
	CHECK_EQUAL(clock_item(3), ETCH_TIME_SOURCE_RELAY);
	sleep_for(HOUR_MS);
	CHECK_EQUAL(record_unix_time(2), START_MS + 3 * HOUR_MS);
	CHECK_OK(upload());
	CHECK_EQUAL(relay_count_kind(ETCH_LEAF_BOOT), 1);
}

TEST(sleep, drift_is_corrected_through_sleeps_and_restarts_until_the_rtc_is_set)
{
	rig_init(8, 1);
	start_at(START_MS + 9 * MINUTE_MS);
	rig_record_many(0, 1);
	CHECK_OK(upload());
	sleep_for(MINUTE_MS);
	CHECK_EQUAL(record_unix_time(1), START_MS + MINUTE_MS);
	pass(MINUTE_MS);
	CHECK_OK(rig_boot());
	give_time();
	CHECK_EQUAL(record_unix_time(2), START_MS + 2 * MINUTE_MS);

	rtc_ms = START_MS + 2 * MINUTE_MS;
	CHECK_OK(etch_notary_set_time(&rig.notary, rtc_ms, ETCH_TIME_GNSS));
	sleep_for(MINUTE_MS);
	CHECK_EQUAL(record_unix_time(3), START_MS + 3 * MINUTE_MS);
	CHECK_EQUAL(from_end(2), ETCH_LEAF_CLOCK);
	CHECK_EQUAL(clock_item(3), ETCH_TIME_GNSS);
	CHECK_EQUAL(from_end(3), ETCH_LEAF_READING);
	CHECK_EQUAL(etch_notary_set_time(&rig.notary, 1ULL << 47, ETCH_TIME_GNSS), -EINVAL);
	CHECK_EQUAL(etch_notary_set_time(&rig.notary, 1, (enum etch_time_source)1), -EINVAL);
}

TEST(sleep, a_late_reply_leaves_no_clock_further_from_the_true_time)
{
	/* The error in seconds, before and after a reply that takes 480. */
	static const int32_t errors[][2] = {{0, 0},   {5, 5},       {-300, -300}, {15, 0},
					    {400, 0}, {9000, -480}, {-9000, -480}};

	for (size_t i = 0; i < sizeof(errors) / sizeof(errors[0]); i++) {
		rig_init(8, 1);
		start_at(START_MS + (uint64_t)(errors[i][0] * 1000LL));
		rig_record_many(0, 1);
		relay.late_ms = 8 * MINUTE_MS;
		etch_notary_set_link(&rig.notary, true);
		relay_serve(8 * MINUTE_MS);
		CHECK_EQUAL(record_unix_time(1),
			    START_MS + 8 * MINUTE_MS + (uint64_t)(errors[i][1] * 1000LL));
	}
}

TEST(sleep, batches_fill_and_age_across_wakes)
{
	rig_init(8, 1);
	rig.policy.format = 2;
	memset(rig.policy.terms.aggregator, 0xaa, ETCH_ADDRESS_SIZE);
	rig.config.batch_size = 6;
	start_at(START_MS);
	for (uint8_t serial = 0; serial < 4; serial++) {
		CHECK_EQUAL(rig_status().pending, 0);
		rig_record_many(serial, 1);
		sleep_for(MINUTE_MS);
	}
	CHECK_EQUAL(rig_status().pending, 1);
	rig_record_many(4, 1);
	sleep_for(RIG_AGE_MS - 1);
	sleep_for(1);
	CHECK_EQUAL(rig_status().pending, 1);
	sleep_for(0);
	CHECK_EQUAL(rig_status().pending, 2);
	CHECK_OK(upload());
	relay_check_serials(5);
}

TEST(sleep, refused_readings_are_counted_across_wakes)
{
	uint8_t serial = 0;
	uint32_t refused = 0;

	start();
	while (rig_record(serial) == 0) {
		serial++;
	}
	for (int wake = 0; wake < 40; wake++) {
		sleep_for(MINUTE_MS);
		CHECK_EQUAL(rig_record(0), -ENOSPC);
	}
	CHECK_OK(upload());
	for (int wake = 0; wake < 2; wake++) {
		sleep_for(MINUTE_MS);
		rig_record_many(serial++, 1);
	}
	CHECK_OK(upload());
	relay_check_serials(serial);
	for (const struct model_leaf *each = relay.leaves; each->committed; each++) {
		/* Its payload is a list of one small number. */
		refused +=
			etch_leaf_kind(&each->bytes[1]) == ETCH_LEAF_REFUSED ? each->bytes[9] : 0;
	}
	CHECK_EQUAL(refused, 41);
}

/* Uploads hourly, on a budget of three commits that refills by one in two hours. */
static uint64_t commits_in_a_day(uint64_t rtc_gain_ms, uint64_t relay_gain_ms)
{
	rig_init(8, 1);
	etch_u256_set(&rig.policy.terms.budget, 3 * COMMIT_WEI);
	etch_u256_set(&rig.policy.refill, 12 * COMMIT_WEI);
	rig.config.batch_size = 50;
	start_at(START_MS);
	for (uint8_t hour = 0; hour < 24; hour++) {
		rig_record_many(hour, 1);

		uint64_t before = relay.included;
		int result = upload();

		CHECK_EQUAL(result, relay.included > before ? 0 : -EAGAIN);
		rtc_ms += rtc_gain_ms;
		relay.epoch_ms += relay_gain_ms;
		sleep_for(HOUR_MS);
	}
	return relay.included;
}

/* The first commit is dated at the second upload, which leaves 22 hours of refill. */
TEST(sleep, the_budget_refills_and_no_one_clock_hurries_it)
{
	CHECK_EQUAL(commits_in_a_day(0, 0), 3 + 11);
	CHECK_EQUAL(commits_in_a_day(100 * HOUR_MS, 0), 3 + 11);
	CHECK_EQUAL(commits_in_a_day(0, 100 * HOUR_MS), 3 + 11);
}

TEST(sleep, an_upload_says_why_it_cannot_finish)
{
	static const struct {
		uint32_t hold;
		int result;
	} holds[] = {
		{ETCH_REASON_NO_FUNDS, -ECANCELED}, {ETCH_REASON_NO_NODE, -EBUSY}, {2, -EACCES}};

	start();
	rig_record_many(0, 1);
	for (size_t i = 0; i < sizeof(holds) / sizeof(holds[0]); i++) {
		relay.hold = holds[i].hold;
		CHECK_EQUAL(upload(), holds[i].result);
	}
	relay.hold = 0;
	rig.signer.entropy.error = -EIO;
	CHECK_EQUAL(upload(), -EIO);
	rig.signer.entropy.error = 0;
	sleep_for(MINUTE_MS);

	/* A full window is worth waiting on, unless no fee that the policy allows will move it. */
	relay.mines = relay.finalises = false;
	rig_record_many(1, RIG_SLOTS * RIG_BATCH_SIZE);
	CHECK_EQUAL(upload(), -ETIMEDOUT);
	etch_notary_set_link(&rig.notary, true);
	for (int request = 0; request < 2; request++) {
		relay_serve(0);
		relay_send_resign(0, UINT64_MAX / 2, 30000);
	}
	CHECK_EQUAL(upload(), -ERANGE);
	relay.mines = true;
	CHECK_EQUAL(upload(), -EBUSY);
	relay.finalises = true;
	CHECK_OK(upload());
}

TEST(sleep, an_idle_device_needs_the_link_once_a_day)
{
	start();
	CHECK(etch_notary_needs_link(&rig.notary));
	rig_record_many(0, 1);
	CHECK_OK(upload());
	sleep_for(HOUR_MS);
	etch_notary_flush(&rig.notary);
	CHECK(!etch_notary_needs_link(&rig.notary));
	rig_record_many(1, 1);
	etch_notary_flush(&rig.notary);
	CHECK(etch_notary_needs_link(&rig.notary));

	relay.finalises = false;
	CHECK_OK(upload());
	CHECK(etch_notary_needs_link(&rig.notary));
	relay.finalises = true;
	CHECK_OK(upload());
	CHECK(!etch_notary_needs_link(&rig.notary));
	sleep_for(24 * HOUR_MS);
	CHECK(etch_notary_needs_link(&rig.notary));
}

TEST(sleep, no_power_cut_in_a_wake_loses_or_repeats_a_reading)
{
	for (uint32_t cut = 1, cuts = 1; cuts > 0; cut++) {
		start();
		cuts = 0;
		rig.power.random = cut;
		rig.power.cut_in = cut;
		while (rig_status().recorded < 6) {
			(void)rig_record((uint8_t)rig_status().recorded);
			if (rig_status().recorded % 3 == 0) {
				(void)upload();
			}
			(void)etch_notary_suspend(&rig.notary);
			cuts += rig.power.off;
			pass(MINUTE_MS);
			CHECK_OK(rig_wake());
			give_time();
		}
		rig.power.cut_in = 0;
		CHECK_OK(upload());
		relay_check_serials(6);
		CHECK_EQUAL(rig.readings.misuses + rig.pending.misuses, 0);
	}
}
