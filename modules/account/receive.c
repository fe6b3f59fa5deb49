/* What the device does with the relay's messages. Only a signed `final` frees or moves a job. */
#include "internal.h"

/* Anything but the answer to the last poll may be stale, so it cannot lower a count. */
static bool is_later(const struct etch_progress *progress, const struct etch_progress *old)
{
	return progress->stored >= old->stored && progress->included >= old->included &&
	       (progress->stored > old->stored || progress->included > old->included ||
		progress->hold != old->hold || old->price.gas_limit == 0);
}

static void follow_nonces(struct etch_account *account, const struct etch_progress *progress,
			  bool is_answer)
{
	struct etch_session *session = &account->session;
	struct etch_progress old = session->progress;

	if (!is_answer && !(session->answered && is_later(progress, &old))) {
		return;
	}

	bool advanced = !session->answered || progress->stored > old.stored ||
			(progress->stored == old.stored && progress->resume > old.resume);

	session->progress = *progress;
	session->priced_at_ms = etch_account_now(account);
	session->answered = true;
	session->awaiting &= !is_answer;
	session->price_is_void &= !is_answer;
	etch_sender_on_progress(account, progress);
	session->refused &= progress->stored <= old.stored && !etch_jobs_all_stored(account);
	if (advanced || progress->included > old.included) {
		etch_uplink_reset_backoff(account);
	}
	/* The clock comes before the answer, so by now it is lost, or the relay has none. */
	if (is_answer && account->clock_request != ETCH_CLOCK_REQUEST_UNSENT) {
		account->clock_request = ETCH_CLOCK_REQUEST_NONE;
	}
	if (is_answer) {
		etch_sender_resend(account, advanced);
	}
}

static void on_progress(struct etch_account *account, const struct etch_progress *progress)
{
	bool is_answer = progress->tag == account->tag && account->session.awaiting;

	follow_nonces(account, progress, is_answer);
	if (etch_aggregated_on_progress(account, progress, is_answer)) {
		account->session.refused = false;
		etch_uplink_reset_backoff(account);
	}
}

/* One that starts above what is freed would move the nonce past commits that it does not name. */
static bool is_for_us(const struct etch_account *account, const struct etch_final *final)
{
	const struct etch_terms *terms = &account->identity.terms;

	return final->chain_id == terms->chain_id &&
	       memcmp(final->notary, terms->notary, ETCH_ADDRESS_SIZE) == 0 &&
	       memcmp(final->stream, account->pending.checkpoint.stream, ETCH_STREAM_SIZE) == 0 &&
	       final->first <= account->pending.checkpoint.freed[ETCH_QUEUE_BATCHES] &&
	       final->end <= account->config.queues[ETCH_QUEUE_BATCHES].log->next;
}

static bool is_genuine(const struct etch_account *account, const struct etch_final *final)
{
	uint8_t digest[32];

	etch_address_notice_digest(digest, "Etch final v1\n", account->identity.address,
				   final->body.bytes, final->body.size);
	return etch_address_signed(account->identity.terms.relay, digest, final->signature);
}

static int on_final(struct etch_account *account, const struct etch_final *final)
{
	struct etch_pending *pending = &account->pending;
	struct etch_checkpoint checkpoint = pending->checkpoint;
	uint64_t *freed = &checkpoint.freed[ETCH_QUEUE_BATCHES];
	bool frees = final->end > *freed;
	bool moves_nonce = final->nonce > checkpoint.nonce;

	/* The signature costs far more than the rest, so a repeat is dropped before it. */
	if (!(frees || moves_nonce || final->outcome_count > 0) || !is_for_us(account, final) ||
	    !is_genuine(account, final)) {
		return 0;
	}
	*freed = frees ? final->end : *freed;
	checkpoint.nonce = moves_nonce ? final->nonce : checkpoint.nonce;
	etch_sender_on_outcomes(account, &checkpoint, final);

	int error = 0;

	if (memcmp(checkpoint.freed, pending->checkpoint.freed, sizeof(checkpoint.freed)) != 0) {
		error = etch_jobs_free(account, &checkpoint);
	} else if (moves_nonce) {
		etch_pending_set_final_nonce(pending, checkpoint.nonce);
	} else {
		return 0;
	}
	etch_uplink_reset_backoff(account);

	/* The list is full, and moves on only when a poll says how far the device has come. */
	if (final->outcome_count == ETCH_OUTCOMES_MAX) {
		account->session.poll_wanted = true;
	}
	return error;
}

/* Flash may have been damaged since signing. @p subject is a nonce, or a signed batch's index. */
static int on_wrong_root(struct etch_account *account, uint64_t subject)
{
	struct etch_slot *slot = etch_aggregated_unstored_at(account, subject);

	if (slot != NULL && lacks_nonce(slot)) {
		return etch_aggregated_reseal(account, slot);
	}
	slot = slot != NULL ? slot : etch_pending_at_nonce(&account->pending, subject);
	if (slot == NULL || slot->queue != ETCH_QUEUE_BATCHES || lacks_nonce(slot) ||
	    (slot->flags & SLOT_UNSENT) || etch_pending_is_final(&account->pending, slot)) {
		return 0;
	}
	/* The same nonce keeps the two roots apart. */
	return etch_sender_reseal(account, slot);
}

static int on_refused(struct etch_account *account, const struct etch_downlink *message)
{
	struct etch_event event = {.type = ETCH_EVENT_REFUSED,
				   .nonce = message->refused.nonce,
				   .reason = (int)message->refused.reason,
				   .text = message->refused.text};

	etch_account_emit(account, &event);
	account->session.refused = true;
	account->session.has_resealed = message->refused.reason == ETCH_REASON_ROOT_MISMATCH;
	return account->session.has_resealed ? on_wrong_root(account, message->refused.nonce) : 0;
}

static void on_policy(struct etch_account *account, const struct etch_downlink *message)
{
	const struct etch_signer *signer = account->config.signer;
	uint32_t version = account->identity.terms.version;
	int error =
		signer->ops->update_policy(signer->context, message->policy.policy.bytes,
					   message->policy.policy.size, message->policy.signature);

	if (error == -EPERM || error == -EINVAL) {
		return;
	}
	/* A write that failed may have landed, so the signer says which policy is in force. */
	etch_account_load_identity(account);
	if (account->identity_error != 0 || account->identity.terms.version == version) {
		return;
	}
	account->session.handover = (struct etch_handover){0};
	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		slot->flags &= ~SLOT_CAPPED;
	}
	account->error = 0;
	account->session.poll_wanted = true;
	etch_account_emit(account, &(struct etch_event){.type = ETCH_EVENT_POLICY});
}

void etch_account_receive(struct etch_account *account, const struct etch_downlink *message)
{
	int error = 0;

	if (!account->session.up || account->identity_error != 0 || account->pending.needs_reload) {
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
		error = etch_sender_on_resign(account, message->resign.nonce,
					      &message->resign.price);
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
	etch_account_set_error(account, error);
	etch_account_report_state(account);
}
