/* Follows signed transactions by nonce, through what the relay reports, to their outcomes. */
#include "internal.h"

/*
 * One job at a time is sent again, as the relay may hold the later ones. A queue's oldest job whose
 * nonce is final should have ended; if it has not, the relay holds a rival in its place.
 */
static struct etch_slot *job_to_resend(const struct etch_account *account)
{
	const struct etch_pending *pending = &account->pending;
	struct etch_slot *lowest = NULL;

	ETCH_FOR_EACH_SLOT(pending, slot) {
		bool overdue = slot->nonce < pending->checkpoint.nonce &&
			       etch_pending_is_oldest(pending, slot);

		if ((overdue || slot->nonce >= account->session.progress.stored) &&
		    !lacks_nonce(slot) && (lowest == NULL || slot->nonce < lowest->nonce)) {
			lowest = slot;
		}
	}
	return lowest != NULL && (lowest->flags & (SLOT_UNSENT | SLOT_RECENT)) ? NULL : lowest;
}

/*
 * The relay lists outcomes from this nonce up. Only each queue's oldest job holds it down:
 * later ones wait for that anyway, and their outcomes could crowd its own out of the list.
 */
uint64_t etch_sender_oldest_nonce(const struct etch_pending *pending)
{
	uint64_t oldest = pending->checkpoint.nonce;

	ETCH_FOR_EACH_SLOT(pending, slot) {
		if (etch_pending_is_oldest(pending, slot) && !lacks_nonce(slot) &&
		    slot->nonce < oldest) {
			oldest = slot->nonce;
		}
	}
	return oldest;
}

size_t etch_sender_in_flight(const struct etch_pending *pending)
{
	size_t count = 0;

	ETCH_FOR_EACH_SLOT(pending, slot) {
		count += !lacks_nonce(slot);
	}
	return count;
}

bool etch_sender_is_capped(const struct etch_account *account)
{
	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		if ((slot->flags & SLOT_CAPPED) &&
		    slot->nonce >= account->session.progress.included) {
			return true;
		}
	}
	return false;
}

void etch_sender_on_progress(struct etch_account *account, const struct etch_progress *progress)
{
	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		if (!(slot->flags & SLOT_UNSENT) && !lacks_nonce(slot)) {
			etch_jobs_mark(account, slot, SLOT_STORED, ETCH_EVENT_STORED,
				       slot->nonce < progress->stored);
			etch_jobs_mark(account, slot, SLOT_INCLUDED, ETCH_EVENT_INCLUDED,
				       slot->nonce < progress->included &&
					       slot->nonce < progress->stored);
		}
	}
}

void etch_sender_resend(struct etch_account *account, bool advanced)
{
	struct etch_session *session = &account->session;
	struct etch_slot *slot = job_to_resend(account);

	if (slot == NULL) {
		return;
	}
	slot->flags |= SLOT_UNSENT;
	if (advanced && slot->nonce == session->progress.stored) {
		/* The link works, so go on from where the relay is, and ask again at once. */
		session->uploading = slot;
		session->position = session->progress.resume;
		session->backoff_ms = 0;
	}
}

void etch_sender_on_outcomes(struct etch_account *account, struct etch_checkpoint *checkpoint,
			     const struct etch_final *final)
{
	for (size_t i = 0; i < final->outcome_count; i++) {
		struct etch_slot *slot =
			etch_pending_at_nonce(&account->pending, final->outcomes[i].nonce);
		enum etch_outcome outcome = final->outcomes[i].outcome;

		if (slot == NULL || slot->nonce >= checkpoint->nonce ||
		    (slot->flags & SLOT_NONCE_LOST)) {
			continue;
		}
		if (slot->queue == ETCH_QUEUE_BATCHES && outcome != ETCH_OUTCOME_SUCCEEDED &&
		    slot->first + slot->count > checkpoint->freed[ETCH_QUEUE_BATCHES]) {
			slot->flags = SLOT_NONCE_LOST;
		} else if (slot->queue == ETCH_QUEUE_CALLS &&
			   slot->first == checkpoint->freed[ETCH_QUEUE_CALLS]) {
			etch_outcomes_add(checkpoint, slot->first + slot->count, outcome);
		} else {
			continue;
		}

		struct etch_event event = etch_job_event(ETCH_EVENT_OUTCOME, slot);

		event.outcome = outcome;
		event.tx_hash = final->outcomes[i].tx_hash;
		etch_account_emit(account, &event);
	}
}

int etch_sender_on_resign(struct etch_account *account, uint64_t nonce,
			  const struct etch_price *price)
{
	struct etch_slot *slot = etch_pending_at_nonce(&account->pending, nonce);

	if (slot == NULL || nonce < account->pending.checkpoint.nonce) {
		return 0;
	}

	int error = etch_sender_reprice(account, slot, price);

	/* A call that a later policy forbids keeps the signature that it has. */
	if (error == -EPERM || error == -ERANGE) {
		slot->flags |= SLOT_CAPPED;
		return 0;
	}
	return error == -ECANCELED ? etch_jobs_drop_call(account, slot, ETCH_EVENT_DAMAGED) : error;
}
