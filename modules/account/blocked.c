/* Whether work is due that no amount of waiting on the link would get done. */
#include "internal.h"

static bool has_unsent(const struct etch_account *account)
{
	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		if (slot->flags & SLOT_UNSENT) {
			return true;
		}
	}
	return account->session.handover.is_sending;
}

/* The relay holds all that is signed, so what is due cannot be signed yet. */
static int why_unsigned(const struct etch_account *account, enum etch_state state)
{
	const struct etch_progress *progress = &account->session.progress;
	const struct etch_pending *pending = &account->pending;
	bool has_slot = pending->used < pending->slot_count;

	if (etch_aggregated_is_due(account)) {
		return has_slot ? 0 : -EBUSY;
	}
	if (state == ETCH_STATE_NO_FUNDS) {
		return -ECANCELED;
	}
	if (account->error == -EAGAIN) {
		return -EAGAIN;
	}
	if (state == ETCH_STATE_OVER_CEILING &&
	    pending->next_nonce >= progress->included + account->config.window) {
		return -ERANGE;
	}
	if (progress->hold != 0) {
		return -EBUSY;
	}

	/* A full window opens with the next block, but these two wait for finality. */
	if (!etch_sender_has_slot(account) ||
	    (progress->price.gas_limit != 0 && pending->next_nonce < progress->included)) {
		return state == ETCH_STATE_OVER_CEILING ? -ERANGE : -EBUSY;
	}
	return 0;
}

int etch_account_blocked(const struct etch_account *account)
{
	const struct etch_session *session = &account->session;
	enum etch_state state = etch_account_state(account);

	if (!session->up) {
		return 0;
	}
	if (account->identity_error != 0 || account->pending.needs_reload) {
		return -EIO;
	}
	if (!session->answered || session->awaiting || session->poll_wanted ||
	    etch_account_awaits_clock(account) || has_unsent(account) ||
	    etch_uplink_is_idle(account)) {
		return 0;
	}
	if (state == ETCH_STATE_FAULT) {
		return -EIO;
	}
	if (session->refused && !session->has_resealed) {
		return -EACCES;
	}
	if (!etch_jobs_all_stored(account)) {
		return state == ETCH_STATE_REFUSED && !session->refused ? -EACCES : 0;
	}

	int reason = why_unsigned(account, state);

	return reason != 0 && state == ETCH_STATE_REFUSED ? -EACCES : reason;
}
