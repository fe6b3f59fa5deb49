/* Signs batches for an aggregator. That takes no link, nonce, fee or budget, but only a slot. */
#include "internal.h"

/* The flash that the shortest leaf takes. */
#define LEAF_SPAN_MIN 20

static const struct etch_queue *batches(const struct etch_account *account)
{
	return &account->config.queues[ETCH_QUEUE_BATCHES];
}

static uint64_t unsigned_leaves(const struct etch_account *account)
{
	return batches(account)->log->next - account->pending.unsigned_from[ETCH_QUEUE_BATCHES];
}

/*
 * One connection can hand over only what has a slot. So enough are kept back to hold, in batches of
 * the largest size, all that the journal could still take, and a clock leaf after that.
 */
static bool is_short_of_slots(const struct etch_account *account)
{
	uint64_t leaves = unsigned_leaves(account) +
			  etch_log_free_bytes(batches(account)->log) / LEAF_SPAN_MIN;
	uint32_t total = account->pending.slot_count;
	uint32_t unused = total - account->pending.used;

	return unused <= leaves / ETCH_BATCH_MAX + 2 && unused <= total - total / 4;
}

/* The relay had some of its leaves under another root, from before the pending area was lost. */
static struct etch_slot *partly_final(const struct etch_account *account)
{
	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		if (lacks_nonce(slot) && !etch_pending_is_final(&account->pending, slot) &&
		    slot->first < account->pending.checkpoint.freed[slot->queue]) {
			return slot;
		}
	}
	return NULL;
}

static int sign_into(struct etch_account *account, struct etch_slot *slot,
		     const struct etch_job *job)
{
	const struct etch_signer *signer = account->config.signer;
	struct etch_signed_job signed_job = {.job = *job,
					     .nonce = ETCH_NO_NONCE,
					     .policy_version = account->identity.terms.version};
	uint8_t commitment[ETCH_COMMITMENT_SIZE];

	account->config.commitment_ops->describe(batches(account)->context, commitment, job);
	RETURN_IF_ERROR(
		signer->ops->sign_commitment(signer->context, &signed_job.signature, commitment));
	RETURN_IF_ERROR(etch_pending_store(&account->pending, slot, &signed_job));
	if (account->session.answered) {
		etch_uplink_reset_backoff(account);
	}

	struct etch_event event = etch_job_event(ETCH_EVENT_SIGNED, slot);

	event.tx_hash = &commitment[ETCH_COMMITMENT_SIZE / 2];
	etch_account_emit(account, &event);
	return 0;
}

static int sign_new(struct etch_account *account, struct etch_slot *slot, bool take_all)
{
	struct etch_job job;

	RETURN_IF_ERROR(etch_jobs_prepare_next(account, &job, ETCH_QUEUE_BATCHES, take_all));
	return sign_into(account, slot, &job);
}

int etch_aggregated_reseal(struct etch_account *account, struct etch_slot *slot)
{
	struct etch_signed_job old;

	RETURN_IF_ERROR(etch_pending_load(&account->pending, &old, slot));

	struct etch_job job = old.job;

	RETURN_IF_ERROR(etch_jobs_prepare_again(account, &job));
	if (job.first == old.job.first && memcmp(job.note, old.job.note, sizeof(job.note)) == 0) {
		return 0;
	}
	RETURN_IF_ERROR(sign_into(account, slot, &job));
	etch_aggregated_send(account, slot, 0);
	return 0;
}

bool etch_aggregated_is_due(const struct etch_account *account)
{
	return has_aggregator(account) &&
	       etch_account_due_ms(account, ETCH_QUEUE_BATCHES) <= etch_account_now(account);
}

/* -EINPROGRESS if there is nothing to sign, or it has to wait. */
static int sign_next(struct etch_account *account, uint64_t *wake_ms)
{
	struct etch_slot *slot = partly_final(account);

	if (slot != NULL) {
		return etch_aggregated_reseal(account, slot);
	}
	if (!etch_aggregated_is_due(account)) {
		wake_by(wake_ms, etch_account_due_ms(account, ETCH_QUEUE_BATCHES));
		return -EINPROGRESS;
	}
	if (account->pending.used == account->pending.slot_count ||
	    etch_account_clock_is_imminent(account)) {
		return -EINPROGRESS;
	}

	bool grows = is_short_of_slots(account);
	bool relay_is_ready =
		account->session.handover.is_open && etch_aggregated_all_stored(account);

	if (grows && !relay_is_ready && unsigned_leaves(account) < ETCH_BATCH_MAX) {
		return -EINPROGRESS;
	}

	/* A summary says enough to get this far. With the whole table, the next step decides again.
	 */
	if (!account->is_loaded) {
		return etch_account_load(account);
	}
	return sign_new(account, etch_pending_free_slot(&account->pending), grows);
}

bool etch_aggregated_sign_due(struct etch_account *account, uint64_t *wake_ms)
{
	/* A call that waits for the budget holds up no batch. */
	if (!has_aggregator(account) || (account->error != 0 && account->error != -EAGAIN)) {
		return false;
	}

	int error = sign_next(account, wake_ms);

	etch_account_set_error(account, error);
	if (error == 0) {
		wake_by(wake_ms, etch_account_now(account));
	}
	return error != -EINPROGRESS;
}
