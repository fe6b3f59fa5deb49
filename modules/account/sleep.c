/* Deep sleep: opening from a summary, leaving one, and refilling the budget for the time asleep. */
#include "internal.h"

int etch_account_resume(struct etch_account *account, const struct etch_account_config *config)
{
	const struct etch_signer *signer = config->signer;
	const struct etch_pending *pending = &account->pending;
	struct etch_log *leaves = config->queues[ETCH_QUEUE_BATCHES].log;
	const struct etch_checkpoint *checkpoint = &pending->checkpoint;

	*account = (struct etch_account){.config = *config};
	if (signer->ops->stored_identity == NULL) {
		return -ENOTSUP;
	}
	RETURN_IF_ERROR(etch_pending_resume(&account->pending, config->pending, config->slots,
					    config->slot_count));
	RETURN_IF_ERROR(signer->ops->stored_identity(signer->context, &account->identity));
	if (memcmp(checkpoint->address, account->identity.address, ETCH_ADDRESS_SIZE) != 0 ||
	    memcmp(checkpoint->stream, leaves->stream, ETCH_STREAM_SIZE) != 0 ||
	    leaves->next < pending->unsigned_from[ETCH_QUEUE_BATCHES]) {
		return -EXDEV;
	}
	RETURN_IF_ERROR(etch_log_release(leaves, checkpoint->freed[ETCH_QUEUE_BATCHES]));
	return etch_account_start(account);
}

int etch_account_suspend(struct etch_account *account)
{
	uint64_t wake_ms = ETCH_NEVER;

	while (account->identity_error == 0 && !account->pending.needs_reload &&
	       etch_aggregated_sign_due(account, &wake_ms)) {
	}
	return etch_pending_summarise(&account->pending);
}

const struct etch_saved_clock *etch_account_saved_clock(const struct etch_account *account)
{
	return &account->pending.clock;
}

void etch_account_save_clock(struct etch_account *account, const struct etch_saved_clock *clock)
{
	if (etch_account_load(account) == 0 && !account->pending.needs_reload) {
		etch_account_set_error(account, etch_pending_store_clock(&account->pending, clock));
	}
}

void etch_account_request_refill(struct etch_account *account)
{
	account->session.wants_refill = true;
}

bool etch_account_challenge(struct etch_account *account, uint8_t out[ETCH_TIME_CHALLENGE_SIZE])
{
	const struct etch_signer *signer = account->config.signer;

	return (account->session.wants_refill || account->sender.over_budget) &&
	       etch_account_needs_transactions(account) && signer->ops->challenge != NULL &&
	       signer->ops->challenge(signer->context, out) == 0;
}

void etch_account_refill(struct etch_account *account, const struct etch_signed_time *time)
{
	const struct etch_signer *signer = account->config.signer;

	if (signer->ops->refill == NULL || signer->ops->refill(signer->context, time) != 0) {
		return;
	}
	account->session.wants_refill = false;
	if (account->error == -EAGAIN) {
		account->error = 0;
	}
}
