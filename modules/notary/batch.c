/*
 * The queue of batches. A batch is sealed only when it can be signed, from what flash then holds,
 * so recording costs one write and a long outage needs no state for each batch.
 */
#include "internal.h"

#include <etch/big_endian.h>
#include <etch/merkle.h>

#define COMMITMENT_VERSION 1
#define SHARED_TIME_SHIFT  4

static uint64_t due_ms(void *context, uint64_t first)
{
	struct etch_notary *notary = context;

	if (first < notary->flush_until || notary->log.next - first >= notary->batch_size) {
		return 0;
	}
	if (notary->aged_end != first + 1) {
		struct etch_log_cursor cursor = notary->seal_cursor;

		if (etch_leaves_read(notary, &cursor, first) < 0) {
			return 0;
		}
		notary->aged_end = first + 1;
		notary->aged_at_ms = etch_leaves_written_ms(notary) + notary->batch_age_ms;
	}
	return notary->aged_at_ms;
}

static int prepare(void *context, struct etch_job *job, uint64_t limit)
{
	struct etch_notary *notary = context;
	struct etch_merkle tree;

	job->count = limit - job->first < notary->batch_size ? (uint16_t)(limit - job->first)
							     : notary->batch_size;
	job->readings = 0;
	etch_merkle_init(&tree, notary->hasher);
	for (uint64_t index = job->first; index < job->first + job->count; index++) {
		int size = etch_leaves_read(notary, &notary->seal_cursor, index);

		if (size < 0) {
			return size;
		}

		enum etch_leaf_kind kind = etch_leaf_kind(&notary->leaf[1]);

		if (kind == ETCH_LEAF_DAMAGED) {
			etch_account_emit(&notary->account,
					  &(struct etch_event){.type = ETCH_EVENT_DAMAGED,
							       .first = index,
							       .count = 1});
		}
		job->readings += etch_leaf_is_users(kind);
		RETURN_IF_ERROR(etch_merkle_add(&tree, notary->leaf, (size_t)size));
	}
	job->note[NOTE_HASH] = (uint8_t)notary->hasher->id;
	return etch_merkle_root(&tree, &job->note[NOTE_ROOT]);
}

void etch_batch_commitment(const struct etch_notary *notary, uint8_t out[COMMITMENT_SIZE],
			   const struct etch_job *job)
{
	memset(out, 0, 32);
	out[0] = COMMITMENT_VERSION;
	out[1] = job->note[NOTE_HASH];
	memcpy(&out[2], notary->log.stream, ETCH_STREAM_SIZE);
	etch_put_be64(&out[10], job->first);
	etch_put_be32(&out[18], job->count);
	memcpy(&out[32], &job->note[NOTE_ROOT], ETCH_HASH_SIZE);
}

/* Leaves out the start of the leaf's time that @p previous shares. Returns how much that is. */
static size_t shorten(uint8_t *leaf, uint8_t previous[ETCH_LEAF_TIME_SIZE])
{
	size_t shared = 0;

	while (shared < ETCH_LEAF_TIME_SIZE && leaf[1 + shared] == previous[shared]) {
		shared++;
	}
	memcpy(previous, &leaf[1], ETCH_LEAF_TIME_SIZE);
	leaf[shared] = (uint8_t)(leaf[0] | shared << SHARED_TIME_SHIFT);
	return shared;
}

int etch_batch_put_leaves(struct etch_notary *notary, struct etch_rlp_writer *message,
			  uint32_t *position, const struct etch_job *job)
{
	uint8_t previous_time[ETCH_LEAF_TIME_SIZE] = {0};
	uint8_t *leaf = &notary->leaf[1];
	size_t start = message->size;

	for (; *position < job->count; ++*position) {
		struct etch_log_cursor cursor = notary->upload_cursor;
		int size = etch_leaves_read(notary, &cursor, job->first + *position);

		if (size < 0) {
			return size;
		}

		size_t shared = shorten(leaf, previous_time);

		/* The leaf, this list and the message each need a prefix. */
		if (message->size + (size_t)size - shared + 3 * ETCH_PREFIX_MAX >
		    message->capacity) {
			break;
		}
		etch_rlp_put_bytes(message, &leaf[shared], (size_t)size - shared);
		notary->upload_cursor = cursor;
	}
	etch_rlp_end_list(message, start);
	return 0;
}

const struct etch_queue_ops etch_batch_queue = {due_ms, prepare};
