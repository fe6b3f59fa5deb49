/* Messages to the relay: uploads of signed jobs, and polls with their back-off. */
#include "internal.h"

#define RELAY_PREFIX_SIZE 4
#define WANTS_SIGNED_TIME 2

bool etch_uplink_is_idle(const struct etch_account *account)
{
	return !account->session.awaiting && !etch_account_awaits_clock(account) &&
	       etch_jobs_all_stored(account) && !etch_aggregated_is_due(account) &&
	       etch_sender_due_ms(account) > etch_account_now(account);
}

/* Once the relay holds everything it reports unasked, and polls only make up for losses. */
static bool only_listening(const struct etch_account *account)
{
	const struct etch_session *session = &account->session;

	return (session->progress.price.gas_limit != 0 || session->handover.is_open) &&
	       etch_uplink_is_idle(account);
}

/* A poll voids the answer to the one before, so on a slow link a wait lasts some reply times. */
static uint32_t stretched(const struct etch_account *account, uint32_t wait_ms, uint32_t replies)
{
	return wait_ms > replies * account->reply_ms ? wait_ms : replies * account->reply_ms;
}

void etch_uplink_schedule_poll(struct etch_account *account)
{
	struct etch_session *session = &account->session;

	/* Up to a quarter more, so that a fleet that was cut off together does not ask together. */
	uint32_t jitter = (account->tag * 2654435761U >> 16) % (session->backoff_ms / 4 + 1);

	session->poll_at_ms = etch_account_now(account) + session->backoff_ms + jitter;
}

void etch_uplink_reset_backoff(struct etch_account *account)
{
	account->session.backoff_ms = only_listening(account)
					      ? stretched(account, BACKOFF_STORED_MIN_MS, 4)
					      : stretched(account, BACKOFF_MIN_MS, 1);
	etch_uplink_schedule_poll(account);
}

static struct etch_slot *lowest_unsent(const struct etch_account *account)
{
	struct etch_slot *lowest = NULL;

	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		if ((slot->flags & SLOT_UNSENT) &&
		    (lowest == NULL || slot->nonce < lowest->nonce)) {
			lowest = slot;
		}
	}
	return lowest;
}

static int upload_transaction(struct etch_account *account, struct etch_rlp_writer *message)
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

	int error = etch_sender_upload(account, message, &session->position, slot);

	if (error != 0 || session->position == 0) {
		slot->flags = (slot->flags & ~(SLOT_UNSENT | SLOT_BARE)) | SLOT_RECENT;
		session->uploading = NULL;
		etch_uplink_schedule_poll(account);
	}
	if (error != 0) {
		*message = ETCH_RLP_WRITER(message->buffer, message->capacity);
	}
	return error == -ECANCELED ? etch_jobs_drop_call(account, slot, ETCH_EVENT_DAMAGED) : error;
}

int etch_uplink_upload(struct etch_account *account, struct etch_rlp_writer *message)
{
	RETURN_IF_ERROR(etch_aggregated_upload(account, message));
	return message->size > 0 ? 0 : upload_transaction(account, message);
}

static uint64_t poll_for_clock(struct etch_account *account, bool has_challenge)
{
	if (account->clock_request == ETCH_CLOCK_REQUEST_UNSENT) {
		account->clock_request = ETCH_CLOCK_REQUEST_SENT;
	} else if (account->clock_request == ETCH_CLOCK_REQUEST_SENT) {
		account->clock_request = ETCH_CLOCK_REQUEST_REPEATED;
	}
	account->polled_for_clock =
		has_challenge || account->wants_clock || etch_account_awaits_clock(account);
	account->polled_at_ms = etch_account_now(account);
	return has_challenge ? WANTS_SIGNED_TIME : account->polled_for_clock;
}

void etch_uplink_poll(struct etch_account *account, struct etch_rlp_writer *message)
{
	const struct etch_terms *terms = &account->identity.terms;
	struct etch_pending *pending = &account->pending;
	struct etch_session *session = &account->session;
	uint8_t challenge[ETCH_TIME_CHALLENGE_SIZE];
	bool has_challenge = etch_account_challenge(account, challenge);

	/* Waiting for this poll's own answer is nothing that an operator need see. */
	session->polled_state = etch_account_state(account);
	if (session->polled_state == ETCH_STATE_SYNCING && !session->answered) {
		session->polled_state = ETCH_STATE_READY;
	}
	account->tag += account->tag == UINT32_MAX ? 2 : 1;
	etch_rlp_put_u64(message, ETCH_MESSAGE_POLL);
	etch_rlp_put_u64(message, account->tag);
	etch_rlp_put_u64(message, terms->chain_id);
	etch_rlp_put_bytes(message, terms->notary, ETCH_ADDRESS_SIZE);
	etch_rlp_put_bytes(message, pending->checkpoint.stream, ETCH_STREAM_SIZE);
	etch_rlp_put_u64(message, etch_sender_oldest_nonce(pending));
	etch_rlp_put_u64(message, pending->next_nonce);
	etch_rlp_put_u64(message, pending->checkpoint.freed[ETCH_QUEUE_BATCHES]);
	etch_rlp_put_u64(message, account->config.queues[ETCH_QUEUE_BATCHES].log->next);
	etch_rlp_put_u64(message, session->polled_state);
	etch_rlp_put_u64(message, poll_for_clock(account, has_challenge));
	etch_rlp_put_u64(message, terms->version);
	etch_rlp_put_bytes(message, terms->relay, RELAY_PREFIX_SIZE);
	etch_rlp_put_bytes(message, terms->aggregator,
			   etch_terms_has_aggregator(terms) ? ETCH_ADDRESS_SIZE : 0);
	if (has_challenge) {
		etch_rlp_put_bytes(message, challenge, sizeof(challenge));
	}

	ETCH_FOR_EACH_SLOT(pending, slot) {
		slot->flags &= ~SLOT_RECENT;
	}
	session->handover.polled_below = session->handover.sent_below;
	session->polled_version = terms->version;

	uint32_t most = only_listening(account) ? stretched(account, BACKOFF_STORED_MAX_MS, 16)
						: stretched(account, BACKOFF_MAX_MS, 4);
	uint32_t doubled = session->backoff_ms == 0 ? stretched(account, BACKOFF_MIN_MS, 1)
						    : 2 * session->backoff_ms;

	session->backoff_ms = doubled < most ? doubled : most;
	session->awaiting = true;
	session->poll_wanted = false;
	etch_uplink_schedule_poll(account);
}
