/*
 * Hands signed batches to the relay, in order of index and without waiting for each. A batch that
 * was signed under an earlier policy goes too, even if a transaction also carries it.
 */
#include "internal.h"

static uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static uint64_t first_unstored(const struct etch_account *account)
{
	return larger(account->session.handover.stored,
		      account->pending.checkpoint.freed[ETCH_QUEUE_BATCHES]);
}

static struct etch_slot *lowest_unstored_from(const struct etch_account *account, uint64_t index)
{
	struct etch_slot *lowest = NULL;

	index = larger(index, first_unstored(account));
	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		if (slot->queue == ETCH_QUEUE_BATCHES && slot->first >= index &&
		    (lowest == NULL || slot->first < lowest->first)) {
			lowest = slot;
		}
	}
	return lowest;
}

struct etch_slot *etch_aggregated_unstored_at(const struct etch_account *account, uint64_t first)
{
	struct etch_slot *slot =
		has_aggregator(account) ? lowest_unstored_from(account, first) : NULL;

	return slot != NULL && slot->first == first ? slot : NULL;
}

bool etch_aggregated_all_stored(const struct etch_account *account)
{
	return !has_aggregator(account) ||
	       first_unstored(account) >= account->pending.unsigned_from[ETCH_QUEUE_BATCHES];
}

void etch_aggregated_send(struct etch_account *account, const struct etch_slot *slot,
			  uint32_t position)
{
	struct etch_handover *handover = &account->session.handover;

	handover->is_sending = true;
	handover->first = slot->first;
	handover->position = position < slot->count ? position : 0;
}

/* One batch at a time is sent again, as the relay may hold the later ones. */
static void resend(struct etch_account *account, bool advanced)
{
	struct etch_handover *handover = &account->session.handover;
	const struct etch_slot *slot = etch_aggregated_unstored_at(account, handover->stored);

	if (slot == NULL || handover->is_sending ||
	    (slot->first >= handover->polled_below && slot->first < handover->sent_below)) {
		return;
	}
	etch_aggregated_send(account, slot, advanced ? handover->resume : 0);
	if (advanced && slot->first < handover->sent_below) {
		/* The link works, so ask again at once. */
		account->session.poll_wanted = true;
	}
}

bool etch_aggregated_on_progress(struct etch_account *account, const struct etch_progress *progress,
				 bool is_answer)
{
	struct etch_handover *handover = &account->session.handover;
	bool advanced = !handover->is_open || progress->stored_index > handover->stored ||
			(progress->stored_index == handover->stored &&
			 progress->resume_leaves > handover->resume);

	/* The answer to a poll from before an update speaks of another aggregator or contract. */
	if (is_answer) {
		handover->is_open =
			has_aggregator(account) && progress->has_index &&
			account->session.polled_version == account->identity.terms.version;
	}
	if (!handover->is_open || !progress->has_index || !(is_answer || advanced)) {
		return false;
	}
	handover->stored = progress->stored_index;
	handover->resume = progress->resume_leaves;
	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		if (lacks_nonce(slot)) {
			etch_jobs_mark(account, slot, SLOT_STORED, ETCH_EVENT_STORED,
				       slot->first + slot->count <= handover->stored);
		}
	}
	if (is_answer) {
		resend(account, advanced);
	}
	return advanced;
}

/* A signature under an earlier policy is replaced for this message alone, which spares the flash.
 */
static int put_signed(struct etch_account *account, struct etch_rlp_writer *message,
		      struct etch_signed_job *signed_job)
{
	const struct etch_signer *signer = account->config.signer;
	const struct etch_terms *terms = &account->identity.terms;
	uint8_t commitment[ETCH_COMMITMENT_SIZE];
	uint8_t signature[65];

	account->config.commitment_ops->describe(account->config.queues[ETCH_QUEUE_BATCHES].context,
						 commitment, &signed_job->job);
	if (signed_job->policy_version != terms->version) {
		RETURN_IF_ERROR(signer->ops->sign_commitment(signer->context,
							     &signed_job->signature, commitment));
	}
	etch_signature_pack(signature, &signed_job->signature);
	signature[64] = signed_job->signature.recovery;
	etch_rlp_put_u64(message, ETCH_MESSAGE_SIGNED);
	etch_rlp_put_bytes(message, commitment, 32);
	etch_rlp_put_bytes(message, &commitment[32], 32);
	etch_rlp_put_bytes(message, terms->notary, ETCH_ADDRESS_SIZE);
	etch_rlp_put_bytes(message, terms->aggregator, ETCH_ADDRESS_SIZE);
	etch_rlp_put_bytes(message, signature, sizeof(signature));
	return 0;
}

static int put_message(struct etch_account *account, struct etch_rlp_writer *message,
		       uint32_t *position, const struct etch_slot *slot)
{
	const struct etch_commitment_ops *ops = account->config.commitment_ops;
	void *context = account->config.queues[ETCH_QUEUE_BATCHES].context;
	struct etch_signed_job signed_job;

	RETURN_IF_ERROR(etch_pending_load(&account->pending, &signed_job, slot));
	if (*position > 0) {
		return ops->put_more(context, message, position, &signed_job.job);
	}
	RETURN_IF_ERROR(put_signed(account, message, &signed_job));
	return ops->put_start(context, message, position, &signed_job.job);
}

int etch_aggregated_upload(struct etch_account *account, struct etch_rlp_writer *message)
{
	struct etch_handover *handover = &account->session.handover;

	if (!handover->is_open) {
		return 0;
	}

	const struct etch_slot *slot =
		handover->is_sending ? etch_aggregated_unstored_at(account, handover->first) : NULL;

	if (slot == NULL) {
		handover->is_sending = false;
		slot = lowest_unstored_from(account, handover->sent_below);
		if (slot == NULL) {
			return 0;
		}
		etch_aggregated_send(account, slot, 0);
	}

	int error = put_message(account, message, &handover->position, slot);

	/* After an error, the answer to a later poll brings the batch round again. */
	if (error != 0 || handover->position == 0) {
		handover->is_sending = false;
		handover->sent_below = larger(handover->sent_below, slot->first + slot->count);
		etch_uplink_schedule_poll(account);
	}
	if (error != 0) {
		*message = ETCH_RLP_WRITER(message->buffer, message->capacity);
	}
	return error;
}
