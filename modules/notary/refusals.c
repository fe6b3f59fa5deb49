/* The count of readings that met a full journal. It lies in the pending area, which never fills. */
#include "internal.h"

/* Saving wears flash, so each refusal is saved during a burst, and then one in each interval. */
#define SAVE_BURST       1024ULL
#define SAVE_INTERVAL_MS 60000

int etch_refusals_restore(struct etch_notary *notary, const uint8_t *last_leaf)
{
	const struct etch_refusals *saved = etch_account_refusals(&notary->account);
	struct etch_log_cursor cursor = {0};

	/* Only boot leaves come before the one that reports the count, so nothing need clear it. */
	if (saved->count == 0 ||
	    (saved->index < notary->log.next && etch_leaf_kind(last_leaf) != ETCH_LEAF_BOOT)) {
		return 0;
	}
	for (uint64_t index = saved->index; index < notary->log.next; index++) {
		int size = etch_leaves_read(notary, &cursor, index);

		if (size < 0 || etch_leaf_kind(&notary->leaf[1]) != ETCH_LEAF_BOOT) {
			return size < 0 ? size : 0;
		}
	}
	notary->refusals = *saved;
	return 0;
}

static uint64_t saves_left(const struct etch_notary *notary, uint64_t now)
{
	uint64_t owed_ms = notary->refusal_saves_ms > now ? notary->refusal_saves_ms - now : 0;

	return (SAVE_BURST * SAVE_INTERVAL_MS - owed_ms) / SAVE_INTERVAL_MS;
}

void etch_refusals_add(struct etch_notary *notary)
{
	const struct etch_refusals *saved = etch_account_refusals(&notary->account);
	struct etch_refusals *refusals = &notary->refusals;
	uint64_t now = etch_account_now(&notary->account);
	uint64_t left = saves_left(notary, now);

	refusals->is_lower_bound |= refusals->count == UINT32_MAX;
	refusals->count += refusals->count < UINT32_MAX;
	refusals->index = notary->log.next;

	/* The first refusal after a leaf is always saved: the ring's own wear bounds those. */
	if (left == 0 && saved->index == refusals->index) {
		return;
	}
	if (left > 0) {
		uint64_t from = notary->refusal_saves_ms > now ? notary->refusal_saves_ms : now;

		notary->refusal_saves_ms = from + SAVE_INTERVAL_MS;
	}

	/* If the next refusal might go unsaved, a later boot cannot call this count exact. */
	struct etch_refusals row = *refusals;

	row.is_lower_bound |= left <= 1;
	etch_account_save_refusals(&notary->account, &row);
}
