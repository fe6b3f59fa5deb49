/* When the device asks for the time, and when the answer becomes a clock leaf. */
#include "internal.h"

/* Batches that close faster than this share a clock leaf, and wait for no answer. */
#define REQUEST_INTERVAL_MS 60000

static bool is_stale(const struct etch_notary *notary)
{
	return !notary->clock.has_block ||
	       etch_account_now(&notary->account) >= notary->clock.contact_due_ms;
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

static void adopt(struct etch_notary *notary, const struct etch_relay_time *time)
{
	struct etch_wall_clock *clock = &notary->clock;

	etch_wall_clock_correct(notary, time->unix_ms);
	clock->contact_due_ms = etch_account_now(&notary->account) + CLOCK_LIFE_MS;
	clock->block_number = time->block_number;
	memcpy(clock->block_hash, time->block_hash, sizeof(clock->block_hash));
	clock->has_block = true;
	clock->is_unnoted = true;
}

static void refill(struct etch_notary *notary, const struct etch_relay_time *time)
{
	struct etch_signed_time signed_time = {.relay_ms = time->unix_ms,
					       .signature = time->signature};

	etch_wall_clock_witness(notary, &signed_time);
	etch_account_refill(&notary->account, &signed_time);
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
		adopt(notary, time);
	}
	if (time->signature != NULL) {
		refill(notary, time);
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
