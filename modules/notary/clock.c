/* When the device asks for the time, and when the answer becomes a clock leaf. */
#include "internal.h"

/* A crystal drifts a few seconds in a day. */
#define CLOCK_LIFE_MS (24 * 3600 * 1000ULL)

/* Batches that close faster than this share a clock leaf, and wait for no answer. */
#define REQUEST_INTERVAL_MS 60000

/* A smaller difference is mostly the link's delay, and following it would reorder readings. */
#define STEP_MIN_MS 1000

static bool is_stale(const struct etch_notary *notary)
{
	return !notary->clock.is_set ||
	       etch_account_now(&notary->account) - notary->clock.set_at_ms >= CLOCK_LIFE_MS;
}

void etch_clock_request(struct etch_notary *notary)
{
	if (!notary->stream_ended) {
		notary->clock.asked_at_ms = etch_account_now(&notary->account);
		etch_account_request_clock(&notary->account);
	}
}

bool etch_clock_step(struct etch_notary *notary)
{
	struct etch_account *account = &notary->account;
	uint64_t first = etch_account_first_unsigned(account, ETCH_QUEUE_BATCHES);
	uint64_t now = etch_account_now(account);

	notary->is_flushing &= etch_account_awaits_clock(account);

	/* Once for each batch, so that one which cannot be signed fills no journal with notes. */
	if (notary->lacks_clock_leaf && notary->clock.asked_for != first + 1 &&
	    now - notary->clock.asked_at_ms >= REQUEST_INTERVAL_MS &&
	    etch_account_due_ms(account, ETCH_QUEUE_BATCHES) <= now) {
		notary->clock.asked_for = first + 1;
		etch_clock_request(notary);
	}
	return is_stale(notary);
}

static void set(struct etch_wall_clock *clock, const struct etch_relay_time *time, uint64_t now)
{
	uint64_t offset_ms = time->unix_ms - now;

	if (!clock->is_set || offset_ms - clock->offset_ms + STEP_MIN_MS >= 2 * STEP_MIN_MS) {
		clock->offset_ms = offset_ms;
	}
	clock->set_at_ms = now;
	clock->block_number = time->block_number;
	memcpy(clock->block_hash, time->block_hash, sizeof(clock->block_hash));
	clock->is_set = true;
	clock->is_unnoted = true;
}

void etch_clock_receive(struct etch_notary *notary, const struct etch_relay_time *time)
{
	struct etch_wall_clock *clock = &notary->clock;
	uint64_t now = etch_account_now(&notary->account);
	bool is_news = is_stale(notary) || time->block_number != clock->block_number;
	bool is_flushing = notary->is_flushing;

	notary->is_flushing = false;
	clock->asked_at_ms = now;
	if (is_news || (is_flushing && notary->lacks_clock_leaf)) {
		/* On a slow link, the time was true when the reply began to arrive. */
		set(clock, time, now - notary->account.reply_age_ms);
	}

	/* Otherwise the leaf waits for a reading, so that an idle device writes nothing. */
	if (clock->is_unnoted && notary->lacks_clock_leaf && !notary->stream_ended) {
		/* In a full journal, it stays due. */
		(void)etch_leaves_append_notes(notary);
	}
	if (is_flushing) {
		notary->flush_below = notary->log.next;
	}
}
