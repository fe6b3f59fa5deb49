/*
 * The time of day, and how it outlasts deep sleep. The application's clock, here called the RTC, is
 * never changed to suit the relay, since the budget needs two witnesses. The difference is saved.
 */
#include "internal.h"

#include <etch/crc32.h>

/* An RTC gives whole seconds, so two readings of it may seem this far out. */
#define RTC_JITTER_MS 2000

/* A smaller difference from the relay's time is mostly noise, and would reorder readings. */
#define STEP_MIN_MS     1000
#define RTC_STEP_MIN_MS 10000

static bool is_calendar(uint64_t rtc_ms)
{
	return rtc_ms >= ETCH_CALENDAR_MIN_MS;
}

uint64_t etch_wall_clock_since_boot(const struct etch_notary *notary)
{
	return etch_account_now(&notary->account) + notary->clock.slept_ms;
}

static uint32_t firmware_checksum(const struct etch_firmware *firmware)
{
	uint32_t crc = firmware->hash != NULL ? etch_crc32(0, firmware->hash, 32) : 0;
	const char *version = firmware->version != NULL ? firmware->version : "";

	return etch_crc32(crc, (const uint8_t *)version, strlen(version));
}

bool etch_wall_clock_is_continuous(const struct etch_notary *notary)
{
	const struct etch_saved_clock *saved = etch_account_saved_clock(&notary->account);

	return saved->source != 0 && !notary->log.torn &&
	       saved->firmware == firmware_checksum(&notary->firmware);
}

void etch_wall_clock_open(struct etch_notary *notary, const uint8_t *last_leaf)
{
	const struct etch_saved_clock *saved = etch_account_saved_clock(&notary->account);
	struct etch_wall_clock *clock = &notary->clock;

	clock->last_ms = saved->since_boot_ms;
	if (last_leaf != NULL && notary->log.next > saved->index &&
	    etch_leaf_kind(last_leaf) != ETCH_LEAF_DAMAGED) {
		clock->last_ms = etch_leaf_time(last_leaf) -
				 ((last_leaf[0] & ETCH_LEAF_UNIX_TIME) ? saved->offset_ms : 0);
	}
	clock->is_waking = true;
}

void etch_wall_clock_end_wake(struct etch_notary *notary)
{
	/* The age of an earlier boot's leaves cannot be known. */
	if (notary->clock.is_waking) {
		notary->due_below = notary->log.next;
	}
	notary->clock.is_waking = false;
}

void etch_wall_clock_save(struct etch_notary *notary)
{
	const struct etch_saved_clock *saved = etch_account_saved_clock(&notary->account);
	const struct etch_wall_clock *clock = &notary->clock;
	struct etch_saved_clock now = {0};

	if (clock->is_waking) {
		return;
	}
	if (clock->rtc_source != 0) {
		now = (struct etch_saved_clock){.rtc_at_boot_ms = clock->rtc_at_boot_ms,
						.offset_ms = clock->offset_ms,
						.since_boot_ms = etch_wall_clock_since_boot(notary),
						.index = notary->log.next,
						.firmware = firmware_checksum(&notary->firmware),
						.source = clock->rtc_source,
						.is_set = clock->is_set,
						.boot_noted = notary->boot_noted};
	}
	if (now.rtc_at_boot_ms != saved->rtc_at_boot_ms || now.offset_ms != saved->offset_ms ||
	    now.firmware != saved->firmware || now.source != saved->source ||
	    now.is_set != saved->is_set || now.boot_noted != saved->boot_noted) {
		etch_account_save_clock(&notary->account, &now);
	}
}

/* Whether this is the clock that was saved, and has run on since. */
static bool was_kept(const struct etch_notary *notary, uint64_t rtc_ms)
{
	const struct etch_saved_clock *saved = etch_account_saved_clock(&notary->account);
	uint64_t last_ms = saved->rtc_at_boot_ms + notary->clock.last_ms;

	return saved->source != 0 && is_calendar(rtc_ms) == is_calendar(last_ms) &&
	       rtc_ms + RTC_JITTER_MS >= last_ms;
}

static void use_rtc(struct etch_wall_clock *clock, uint64_t correction_ms)
{
	clock->offset_ms = clock->rtc_at_boot_ms + correction_ms;
	clock->is_set = true;
	clock->is_unnoted = true;
}

static void wake(struct etch_notary *notary, uint64_t rtc_ms, enum etch_time_source source)
{
	const struct etch_saved_clock *saved = etch_account_saved_clock(&notary->account);
	struct etch_wall_clock *clock = &notary->clock;
	uint64_t now = etch_account_now(&notary->account);
	uint64_t last_rtc_ms = saved->rtc_at_boot_ms + clock->last_ms;
	uint64_t asleep_ms = rtc_ms > last_rtc_ms ? rtc_ms - last_rtc_ms : 0;

	clock->is_waking = false;
	clock->slept_ms = clock->last_ms + asleep_ms - now;
	clock->rtc_at_boot_ms = saved->rtc_at_boot_ms;
	clock->offset_ms = saved->offset_ms;
	clock->is_set = saved->is_set;
	notary->boot_noted = saved->boot_noted && etch_wall_clock_is_continuous(notary);
	clock->is_unnoted =
		clock->is_set && (!notary->boot_noted || saved->index == notary->log.next);
	if (notary->boot_noted && clock->is_set && asleep_ms < CLOCK_LIFE_MS) {
		clock->contact_due_ms = now + CLOCK_LIFE_MS - asleep_ms;
	}

	/* An RTC carries on the time that it was set to. A new source needs no correction yet. */
	clock->rtc_source = source == ETCH_TIME_APPLICATION ? saved->source : (uint8_t)source;
	if (is_calendar(rtc_ms) && clock->rtc_source != saved->source) {
		use_rtc(clock, 0);
	}
}

/* A calendar that ran through a restart keeps its drift. A counter may have begun again. */
static void start(struct etch_notary *notary, uint64_t rtc_ms, enum etch_time_source source)
{
	const struct etch_saved_clock *saved = etch_account_saved_clock(&notary->account);
	bool is_same = notary->clock.rtc_source == 0 && was_kept(notary, rtc_ms) &&
		       (source == saved->source || source == ETCH_TIME_APPLICATION);

	etch_wall_clock_end_wake(notary);
	notary->clock.rtc_source = (uint8_t)source;
	notary->clock.rtc_at_boot_ms = rtc_ms - etch_wall_clock_since_boot(notary);
	if (is_calendar(rtc_ms)) {
		use_rtc(&notary->clock, is_same ? saved->offset_ms - saved->rtc_at_boot_ms : 0);
	}
}

static bool is_within(uint64_t time_ms, uint64_t from_ms, uint64_t span_ms, uint64_t margin_ms)
{
	return time_ms - from_ms + margin_ms < span_ms + 2 * margin_ms;
}

int etch_notary_set_time(struct etch_notary *notary, uint64_t time_ms, enum etch_time_source source)
{
	struct etch_wall_clock *clock = &notary->clock;
	uint64_t expected_ms = clock->rtc_at_boot_ms + etch_wall_clock_since_boot(notary);
	bool was_set = clock->is_set;

	if (time_ms >= ETCH_TIME_LIMIT_MS || source < ETCH_TIME_APPLICATION ||
	    source > ETCH_TIME_GNSS) {
		return -EINVAL;
	}
	if (clock->rtc_source != 0 && is_within(time_ms, expected_ms, 0, RTC_JITTER_MS) &&
	    (source == clock->rtc_source || source == ETCH_TIME_APPLICATION)) {
		return 0;
	}
	if (clock->is_waking && was_kept(notary, time_ms)) {
		wake(notary, time_ms, source);
		was_set = etch_account_saved_clock(&notary->account)->is_set;
	} else {
		start(notary, time_ms, source);
	}
	notary->open = (struct etch_open_batch){.first = notary->open.first};
	etch_account_request_refill(&notary->account);
	etch_wall_clock_save(notary);

	/* This dates the readings so far, so it cannot wait for the next. In a full journal it
	 * must. */
	if (!was_set && clock->is_set && notary->boot_noted && !notary->stream_ended) {
		(void)etch_leaves_append_notes(notary);
	}
	return 0;
}

void etch_wall_clock_correct(struct etch_notary *notary, uint64_t unix_ms)
{
	const struct etch_account *account = &notary->account;
	struct etch_wall_clock *clock = &notary->clock;

	/* The relay read its clock after the poll left, and before the reply began to arrive. */
	uint64_t arrived_ms = etch_account_now(account) - account->reply_age_ms;
	uint64_t delay_ms =
		arrived_ms > account->polled_at_ms ? arrived_ms - account->polled_at_ms : 0;
	uint64_t offset_ms = unix_ms - (arrived_ms + clock->slept_ms);
	uint64_t margin_ms = clock->rtc_source != 0 ? RTC_STEP_MIN_MS : STEP_MIN_MS;

	/*
	 * The true time is up to delay_ms past the relay's. No step may leave the clock further
	 * from it, so one that is only a little ahead goes back to the latest that it can be.
	 */
	etch_wall_clock_end_wake(notary);
	if (!clock->is_set || !is_within(clock->offset_ms, offset_ms, 2 * delay_ms, margin_ms)) {
		clock->offset_ms = offset_ms;
	} else if (!is_within(clock->offset_ms, offset_ms, delay_ms, margin_ms)) {
		clock->offset_ms = offset_ms + delay_ms;
	}
	clock->is_set = true;
	etch_wall_clock_save(notary);
}

uint8_t etch_wall_clock_source(const struct etch_wall_clock *clock)
{
	return clock->rtc_source != 0 && clock->offset_ms == clock->rtc_at_boot_ms
		       ? clock->rtc_source
		       : ETCH_TIME_SOURCE_RELAY;
}

void etch_wall_clock_witness(const struct etch_notary *notary, struct etch_signed_time *time)
{
	time->device_ms = notary->clock.rtc_at_boot_ms + etch_wall_clock_since_boot(notary);
	time->clock = is_calendar(time->device_ms) ? ETCH_CLOCK_CALENDAR : ETCH_CLOCK_COUNTER;
	if (notary->clock.rtc_source == 0) {
		time->clock = ETCH_CLOCK_UPTIME;
	}
}
