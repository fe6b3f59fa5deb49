/* What the device does with the relay's messages. Only a signed `final` frees or moves a job. */
#include "internal.h"

#include <errno.h>
#include <string.h>

static void mark(struct etch_account *account, struct etch_slot *slot, enum slot_flag flag,
		 enum etch_event_type type, bool holds)
{
	bool is_news = holds && !(slot->flags & flag);

	slot->flags = holds ? slot->flags | flag : slot->flags & ~flag;
	if (is_news) {
		struct etch_event event = etch_job_event(type, slot);

		etch_account_emit(account, &event);
	}
}

/*
 * One job at a time is sent again, as the relay may hold the later ones. A front job whose nonce
 * is final should have ended; if it has not, the relay holds a rival in its place.
 */
static struct etch_slot *job_to_resend(const struct etch_account *account)
{
	const struct etch_ledger *ledger = &account->ledger;
	struct etch_slot *lowest = NULL;

	ETCH_FOR_EACH_SLOT(ledger, slot) {
		bool overdue =
			slot->nonce < ledger->settled.nonce && etch_ledger_is_front(ledger, slot);

		if ((overdue || slot->nonce >= account->session.progress.stored) &&
		    !(slot->flags & SLOT_LOST) && (lowest == NULL || slot->nonce < lowest->nonce)) {
			lowest = slot;
		}
	}
	return lowest != NULL && (lowest->flags & (SLOT_UNSENT | SLOT_RECENT)) ? NULL : lowest;
}

static void resend(struct etch_account *account, bool advanced)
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
		session->patience_ms = 0;
	}
}

/* Anything but the answer to the last poll may be stale, so it cannot lower a count. */
static bool is_later(const struct etch_progress *news, const struct etch_progress *old)
{
	return news->stored >= old->stored && news->included >= old->included &&
	       (news->stored > old->stored || news->included > old->included ||
		news->hold != old->hold || old->price.gas_limit == 0);
}

static void on_progress(struct etch_account *account, const struct etch_progress *news)
{
	struct etch_session *session = &account->session;
	struct etch_progress old = session->progress;
	bool is_answer = news->tag == account->tag && session->awaiting;

	if (!is_answer && !(session->answered && is_later(news, &old))) {
		return;
	}

	bool advanced = !session->answered || news->stored > old.stored ||
			(news->stored == old.stored && news->resume > old.resume);

	session->progress = *news;
	session->priced_at_ms = etch_account_now(account);
	session->answered = true;
	session->awaiting &= !is_answer;

	ETCH_FOR_EACH_SLOT(&account->ledger, slot) {
		if (!(slot->flags & (SLOT_UNSENT | SLOT_LOST))) {
			mark(account, slot, SLOT_STORED, ETCH_EVENT_STORED,
			     slot->nonce < news->stored);
			mark(account, slot, SLOT_INCLUDED, ETCH_EVENT_INCLUDED,
			     slot->nonce < news->included && slot->nonce < news->stored);
		}
	}
	session->refused &= news->stored <= old.stored && !etch_uplink_all_stored(account);
	if (advanced || news->included > old.included) {
		etch_uplink_expect_news(account);
	}
	if (is_answer) {
		resend(account, advanced);
	}
}

static bool is_for_us(const struct etch_account *account, const struct etch_final *final)
{
	const struct etch_terms *terms = &account->identity.terms;

	return final->chain_id == terms->chain_id &&
	       memcmp(final->notary, terms->notary, ETCH_ADDRESS_SIZE) == 0 &&
	       memcmp(final->stream, account->ledger.settled.stream, ETCH_STREAM_SIZE) == 0 &&
	       final->end <= account->config.queues[ETCH_QUEUE_BATCHES].log->next;
}

static bool is_genuine(const struct etch_account *account, const struct etch_final *final)
{
	uint8_t digest[32];

	etch_address_notice_digest(digest, "Etch final v1\n", account->identity.address,
				   final->body.bytes, final->body.size);
	return etch_address_signed(account->identity.terms.relay, digest, final->signature);
}

static void apply_outcomes(struct etch_account *account, struct etch_settlement *settled,
			   const struct etch_final *final)
{
	for (size_t i = 0; i < final->outcome_count; i++) {
		struct etch_slot *slot =
			etch_ledger_at_nonce(&account->ledger, final->outcomes[i].nonce);
		enum etch_outcome outcome = final->outcomes[i].outcome;

		if (slot == NULL || slot->nonce >= settled->nonce || (slot->flags & SLOT_LOST)) {
			continue;
		}
		if (slot->queue == ETCH_QUEUE_BATCHES && outcome != ETCH_OUTCOME_SUCCEEDED &&
		    slot->first + slot->count > settled->freed[ETCH_QUEUE_BATCHES]) {
			slot->flags = SLOT_LOST;
		} else if (slot->queue == ETCH_QUEUE_CALLS &&
			   slot->first == settled->freed[ETCH_QUEUE_CALLS]) {
			settled->freed[ETCH_QUEUE_CALLS] += slot->count;
		} else {
			continue;
		}

		struct etch_event event = etch_job_event(ETCH_EVENT_OUTCOME, slot);

		event.outcome = outcome;
		event.tx_hash = final->outcomes[i].tx_hash;
		etch_account_emit(account, &event);
	}
}

static int on_final(struct etch_account *account, const struct etch_final *final)
{
	struct etch_ledger *ledger = &account->ledger;
	struct etch_settlement settled = ledger->settled;
	uint64_t *freed = &settled.freed[ETCH_QUEUE_BATCHES];
	bool frees = final->first <= *freed && final->end > *freed;
	bool moves_nonce = final->nonce > settled.nonce;

	/* The signature costs far more than the rest, so a repeat is dropped before it. */
	if (!(frees || moves_nonce || final->outcome_count > 0) || !is_for_us(account, final) ||
	    !is_genuine(account, final)) {
		return 0;
	}
	*freed = frees ? final->end : *freed;
	settled.nonce = moves_nonce ? final->nonce : settled.nonce;
	apply_outcomes(account, &settled, final);

	int error = 0;

	if (memcmp(settled.freed, ledger->settled.freed, sizeof(settled.freed)) != 0) {
		error = etch_account_settle(account, &settled);
	} else if (moves_nonce) {
		etch_ledger_set_final_nonce(ledger, settled.nonce);
	} else {
		return 0;
	}
	etch_uplink_expect_news(account);

	/* The list is full, and moves on only when a poll says how far the device has come. */
	if (final->outcome_count == ETCH_OUTCOMES_MAX) {
		etch_uplink_poll_now(account);
	}
	return error;
}

static int on_refused(struct etch_account *account, const struct etch_downlink *message)
{
	struct etch_slot *slot = etch_ledger_at_nonce(&account->ledger, message->refused.nonce);
	struct etch_event event = {.type = ETCH_EVENT_REFUSED,
				   .nonce = message->refused.nonce,
				   .reason = (int)message->refused.reason,
				   .text = message->refused.text};

	etch_account_emit(account, &event);
	account->session.refused = true;

	/* Flash may have been damaged since signing. The same nonce keeps the two roots apart. */
	if (message->refused.reason == ETCH_REASON_ROOT_MISMATCH && slot != NULL &&
	    slot->queue == ETCH_QUEUE_BATCHES && !(slot->flags & (SLOT_LOST | SLOT_UNSENT))) {
		return etch_signing_reseal(account, slot);
	}
	return 0;
}

static int on_resign(struct etch_account *account, uint64_t nonce, const struct etch_price *price)
{
	struct etch_slot *slot = etch_ledger_at_nonce(&account->ledger, nonce);

	if (slot == NULL || nonce < account->ledger.settled.nonce) {
		return 0;
	}

	int error = etch_signing_reprice(account, slot, price);

	/* A call that a later policy forbids keeps the signature that it has. */
	if (error == -EPERM || error == -ERANGE) {
		slot->flags |= SLOT_CAPPED;
		return 0;
	}
	return error == -ECANCELED ? etch_account_drop_call(account, slot, ETCH_EVENT_DAMAGED)
				   : error;
}

static void on_policy(struct etch_account *account, const struct etch_downlink *message)
{
	const struct etch_signer *signer = account->config.signer;

	if (signer->ops->update_policy(signer->context, message->policy.policy.bytes,
				       message->policy.policy.size,
				       message->policy.signature) != 0) {
		return;
	}
	etch_account_load_identity(account);
	ETCH_FOR_EACH_SLOT(&account->ledger, slot) {
		slot->flags &= ~SLOT_CAPPED;
	}
	account->obstacle = 0;
	etch_uplink_poll_now(account);
	etch_account_emit(account, &(struct etch_event){.type = ETCH_EVENT_POLICY});
}

void etch_account_receive(struct etch_account *account, const struct etch_downlink *message)
{
	int error = 0;

	if (!account->session.up || account->identity_error != 0 || account->ledger.doubtful) {
		return;
	}
	switch (message->type) {
	case ETCH_MESSAGE_PROGRESS:
		on_progress(account, &message->progress);
		break;
	case ETCH_MESSAGE_FINAL:
		error = on_final(account, &message->final);
		break;
	case ETCH_MESSAGE_RESIGN:
		error = on_resign(account, message->resign.nonce, &message->resign.price);
		break;
	case ETCH_MESSAGE_REFUSED:
		error = on_refused(account, message);
		break;
	case ETCH_MESSAGE_POLICY:
		on_policy(account, message);
		break;
	default:
		break;
	}
	etch_account_stumble(account, error);
	etch_account_report_state(account);
}
