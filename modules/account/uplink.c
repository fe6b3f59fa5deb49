/* What the device says, and when it asks for news. */
#include "internal.h"

#include <errno.h>

bool etch_uplink_all_stored(const struct etch_account *account)
{
	ETCH_FOR_EACH_SLOT(&account->ledger, slot) {
		if ((slot->flags & (SLOT_STORED | SLOT_UNSENT)) != SLOT_STORED) {
			return false;
		}
	}
	return true;
}

/* Once the relay holds everything it sends news unasked, and polls only make up for losses. */
static bool only_listening(const struct etch_account *account)
{
	return !account->session.awaiting && account->session.progress.price.gas_limit != 0 &&
	       etch_uplink_all_stored(account) &&
	       etch_signing_due_ms(account) > etch_account_now(account);
}

static void schedule_poll(struct etch_account *account)
{
	struct etch_session *session = &account->session;

	/* Up to a quarter more, so that a fleet that was cut off together does not ask together. */
	uint32_t jitter = (account->tag * 2654435761U >> 16) % (session->patience_ms / 4 + 1);

	session->poll_at_ms = etch_account_now(account) + session->patience_ms + jitter;
}

void etch_uplink_poll_now(struct etch_account *account)
{
	account->session.has_news = true;
}

void etch_uplink_expect_news(struct etch_account *account)
{
	account->session.patience_ms =
		only_listening(account) ? PATIENCE_STORED_MIN_MS : PATIENCE_MIN_MS;
	schedule_poll(account);
}

static struct etch_slot *lowest_unsent(const struct etch_account *account)
{
	struct etch_slot *lowest = NULL;

	ETCH_FOR_EACH_SLOT(&account->ledger, slot) {
		if ((slot->flags & SLOT_UNSENT) &&
		    (lowest == NULL || slot->nonce < lowest->nonce)) {
			lowest = slot;
		}
	}
	return lowest;
}

int etch_uplink_upload(struct etch_account *account, struct etch_rlp_writer *message)
{
	struct etch_session *session = &account->session;
	struct etch_slot *slot = session->uploading;

	if (slot == NULL || slot->place == 0 || !(slot->flags & SLOT_UNSENT)) {
		slot = session->uploading = lowest_unsent(account);
		if (slot == NULL) {
			return 0;
		}
		session->position = (slot->flags & SLOT_BARE) ? ETCH_UPLOAD_BARE : 0;
	}

	const struct etch_queue *queue = &account->config.queues[slot->queue];
	struct etch_signed_job signed_job;
	struct etch_tx tx;
	int error = etch_ledger_load(&account->ledger, &signed_job, slot);

	error = error != 0 ? error : etch_signing_describe(account, &tx, &signed_job, false);
	error = error != 0 ? error
			   : queue->ops->upload(queue->context, message, &session->position, &tx,
						&signed_job);
	if (error != 0 || session->position == 0) {
		slot->flags = (slot->flags & ~(SLOT_UNSENT | SLOT_BARE)) | SLOT_RECENT;
		session->uploading = NULL;
		schedule_poll(account);
	}
	if (error != 0) {
		*message = ETCH_RLP_WRITER(message->buffer, message->capacity);
	}
	return error == -ECANCELED ? etch_account_drop_call(account, slot, ETCH_EVENT_DAMAGED)
				   : error;
}

/*
 * The relay lists outcomes from this nonce up. Only each queue's front job holds it down:
 * later ones wait for that anyway, and their outcomes could crowd its own out of the list.
 */
static uint64_t oldest_nonce(const struct etch_ledger *ledger)
{
	uint64_t oldest = ledger->settled.nonce;

	ETCH_FOR_EACH_SLOT(ledger, slot) {
		if (etch_ledger_is_front(ledger, slot) && !(slot->flags & SLOT_LOST) &&
		    slot->nonce < oldest) {
			oldest = slot->nonce;
		}
	}
	return oldest;
}

void etch_uplink_poll(struct etch_account *account, struct etch_rlp_writer *message)
{
	const struct etch_terms *terms = &account->identity.terms;
	struct etch_ledger *ledger = &account->ledger;
	struct etch_session *session = &account->session;

	/* Waiting for this poll's own answer is nothing that an operator need see. */
	session->told = etch_account_state(account);
	if (session->told == ETCH_STATE_SYNCING && !session->answered) {
		session->told = ETCH_STATE_READY;
	}
	account->tag += account->tag == UINT32_MAX ? 2 : 1;
	etch_rlp_put_u64(message, ETCH_MESSAGE_POLL);
	etch_rlp_put_u64(message, account->tag);
	etch_rlp_put_u64(message, terms->chain_id);
	etch_rlp_put_bytes(message, terms->notary, ETCH_ADDRESS_SIZE);
	etch_rlp_put_bytes(message, ledger->settled.stream, ETCH_STREAM_SIZE);
	etch_rlp_put_u64(message, oldest_nonce(ledger));
	etch_rlp_put_u64(message, ledger->next_nonce);
	etch_rlp_put_u64(message, ledger->settled.freed[ETCH_QUEUE_BATCHES]);
	etch_rlp_put_u64(message, account->config.queues[ETCH_QUEUE_BATCHES].log->next);
	etch_rlp_put_u64(message, session->told);
	etch_rlp_put_u64(message, account->wants_clock);
	etch_rlp_put_u64(message, terms->version);

	ETCH_FOR_EACH_SLOT(ledger, slot) {
		slot->flags &= ~SLOT_RECENT;
	}

	uint32_t most = only_listening(account) ? PATIENCE_STORED_MAX_MS : PATIENCE_MAX_MS;
	uint32_t doubled = session->patience_ms == 0 ? PATIENCE_MIN_MS : 2 * session->patience_ms;

	session->patience_ms = doubled < most ? doubled : most;
	session->awaiting = true;
	session->has_news = false;
	schedule_poll(account);
}
