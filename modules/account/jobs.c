/*
 * A job's life: due, prepared, stored by the relay, final, freed. Nothing here depends on how a job
 * is signed or reaches the chain.
 */
#include "internal.h"

struct etch_event etch_job_event(enum etch_event_type type, const struct etch_slot *slot)
{
	bool is_call = slot->queue == ETCH_QUEUE_CALLS;

	/* A call's id is the index of its last entry, which is written once the rest are. */
	return (struct etch_event){.type = type,
				   .is_call = is_call,
				   .nonce = slot->nonce,
				   .first = is_call ? slot->first + slot->count - 1 : slot->first,
				   .count = is_call ? 1 : slot->count};
}

void etch_jobs_mark(struct etch_account *account, struct etch_slot *slot, enum slot_flag flag,
		    enum etch_event_type type, bool holds)
{
	bool is_new = holds && !(slot->flags & flag);

	slot->flags = holds ? slot->flags | flag : slot->flags & ~flag;
	if (is_new) {
		struct etch_event event = etch_job_event(type, slot);

		etch_account_emit(account, &event);
	}
}

bool etch_jobs_all_stored(const struct etch_account *account)
{
	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		if (!(lacks_nonce(slot) && has_aggregator(account)) &&
		    (slot->flags & (SLOT_STORED | SLOT_UNSENT)) != SLOT_STORED) {
			return false;
		}
	}
	return etch_aggregated_all_stored(account);
}

/* A new job stops short of the next slot, which lies ahead only if one before it was lost. */
static uint64_t job_limit(const struct etch_account *account, enum etch_queue_id id)
{
	uint64_t limit = account->config.queues[id].log->next;

	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		if (slot->queue == id && slot->first > account->pending.unsigned_from[id] &&
		    slot->first < limit) {
			limit = slot->first;
		}
	}
	return limit;
}

uint64_t etch_account_due_ms(const struct etch_account *account, enum etch_queue_id id)
{
	const struct etch_queue *queue = &account->config.queues[id];
	uint64_t first = account->pending.unsigned_from[id];

	if (queue->ops == NULL || first >= queue->log->next) {
		return ETCH_NEVER;
	}
	return job_limit(account, id) < queue->log->next
		       ? 0
		       : queue->ops->due_ms(queue->context, first);
}

int etch_jobs_prepare_next(struct etch_account *account, struct etch_job *out,
			   enum etch_queue_id id, bool take_all)
{
	const struct etch_queue *queue = &account->config.queues[id];

	*out = (struct etch_job){.queue = id, .first = account->pending.unsigned_from[id]};
	return queue->ops->prepare(queue->context, out, job_limit(account, id), take_all);
}

int etch_jobs_prepare_again(struct etch_account *account, struct etch_job *job)
{
	const struct etch_queue *queue = &account->config.queues[job->queue];
	uint64_t freed = account->pending.checkpoint.freed[job->queue];
	uint64_t end = job->first + job->count;

	job->first = job->first > freed ? job->first : freed;
	return queue->ops->prepare(queue->context, job, end, true);
}

int etch_jobs_release_logs(struct etch_account *account)
{
	for (int id = 0; id < ETCH_QUEUE_COUNT; id++) {
		if (account->config.queues[id].ops != NULL) {
			RETURN_IF_ERROR(etch_log_release(account->config.queues[id].log,
							 account->pending.checkpoint.freed[id]));
		}
	}
	return 0;
}

int etch_jobs_free(struct etch_account *account, struct etch_checkpoint *checkpoint)
{
	const struct etch_log *leaves = account->config.queues[ETCH_QUEUE_BATCHES].log;
	uint64_t first = account->pending.checkpoint.freed[ETCH_QUEUE_BATCHES];
	uint64_t end = checkpoint->freed[ETCH_QUEUE_BATCHES];

	ETCH_FOR_EACH_SLOT(&account->pending, slot) {
		if (slot->first + slot->count <= checkpoint->freed[slot->queue] &&
		    !etch_pending_is_final(&account->pending, slot)) {
			checkpoint->readings += slot->readings;
		}
	}
	/* Readings lost to damage are in no batch's count, and wait no longer either. */
	if (end == leaves->next) {
		checkpoint->readings = leaves->tally;
	}
	RETURN_IF_ERROR(etch_pending_checkpoint(&account->pending, checkpoint));
	if (end > first) {
		etch_account_emit(account, &(struct etch_event){.type = ETCH_EVENT_FINAL,
								.first = first,
								.count = (uint32_t)(end - first)});
	}
	return etch_jobs_release_logs(account);
}

int etch_jobs_drop_call(struct etch_account *account, const struct etch_slot *call,
			enum etch_event_type why)
{
	struct etch_checkpoint checkpoint = account->pending.checkpoint;
	struct etch_event event = etch_job_event(why, call);

	if (!etch_pending_is_oldest(&account->pending, call)) {
		return -EINPROGRESS;
	}
	event.outcome = ETCH_OUTCOME_UNSIGNED;
	etch_account_emit(account, &event);
	/* One that was damaged after it was signed may have left already. */
	etch_outcomes_add(&checkpoint, call->first + call->count,
			  call->place == 0 ? ETCH_OUTCOME_UNSIGNED : OUTCOME_UNKNOWN);
	return etch_jobs_free(account, &checkpoint);
}

/* With no checkpoint to name the stream, a log names it. Only a blank journal gets a new one. */
static int begin_stream(struct etch_account *account)
{
	const struct etch_entropy *entropy = account->config.entropy;
	struct etch_checkpoint checkpoint = {.key_is_older = account->identity_error != -ENOENT};

	RETURN_IF_ERROR(entropy->fill(entropy->context, checkpoint.stream, ETCH_STREAM_SIZE));
	for (int id = 0; id < ETCH_QUEUE_COUNT; id++) {
		const struct etch_queue *queue = &account->config.queues[id];

		if (queue->ops == NULL || queue->log->opened == 0) {
			continue;
		}

		memcpy(checkpoint.stream, queue->log->stream, ETCH_STREAM_SIZE);

		/* Nothing says which calls were sent, and a call must never be sent twice. */
		checkpoint.freed[id] =
			id == ETCH_QUEUE_CALLS ? queue->log->next : queue->log->oldest;
	}
	return etch_pending_checkpoint(&account->pending, &checkpoint);
}

int etch_jobs_open(struct etch_account *account)
{
	const struct etch_pending *pending = &account->pending;

	if (!pending->has_checkpoint) {
		RETURN_IF_ERROR(begin_stream(account));
	}
	for (int id = 0; id < ETCH_QUEUE_COUNT; id++) {
		struct etch_log *log = account->config.queues[id].log;

		if (account->config.queues[id].ops == NULL) {
			continue;
		}
		if (log->opened > 0 &&
		    memcmp(log->stream, pending->checkpoint.stream, ETCH_STREAM_SIZE) != 0) {
			return -EXDEV;
		}
		memcpy(log->stream, pending->checkpoint.stream, ETCH_STREAM_SIZE);
		etch_log_skip_to(log, pending->checkpoint.freed[id]);
	}
	ETCH_FOR_EACH_SLOT(pending, slot) {
		if (account->config.queues[slot->queue].ops == NULL) {
			return -EXDEV;
		}
		etch_log_skip_to(account->config.queues[slot->queue].log,
				 slot->first + slot->count);
	}
	return etch_jobs_release_logs(account);
}
