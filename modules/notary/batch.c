/*
 * The queue of batches. A batch is sealed only when it can be signed, from what flash then holds,
 * so recording costs one write, and leaves that wait need no other state.
 */
#include "internal.h"

#include <etch/big_endian.h>
#include <etch/merkle.h>

#define UNSALTED_VERSION  1
#define SALTED_VERSION    2
#define SHARED_TIME_SHIFT 4

/* Reads on past the boot and clock leaves at the start, which close no batch by themselves. */
static int survey(struct etch_notary *notary, struct etch_open_batch *open)
{
	struct etch_log_cursor cursor = notary->seal_cursor;

	while (!open->is_aging && open->first + open->notes < notary->log.next) {
		int size = etch_leaves_read(notary, &cursor, open->first + open->notes);

		if (size < 0) {
			return size;
		}

		enum etch_leaf_kind kind = etch_leaf_kind(&notary->leaf[1]);
		uint64_t age_ms = etch_leaves_age_ms(notary);

		open->is_aging = kind != ETCH_LEAF_BOOT && kind != ETCH_LEAF_CLOCK;
		open->aged_at_ms = etch_account_now(&notary->account) + notary->batch_age_ms;
		open->aged_at_ms -= age_ms < open->aged_at_ms ? age_ms : open->aged_at_ms;
		open->clocks += kind == ETCH_LEAF_CLOCK && open->clocks == open->notes;
		open->notes += !open->is_aging;
	}
	return 0;
}

static uint64_t due_ms(void *context, uint64_t first)
{
	struct etch_notary *notary = context;
	struct etch_open_batch *open = &notary->open;

	if (open->first != first) {
		*open = (struct etch_open_batch){.first = first};
	}
	/* Sealing will meet a read error again, and report it. */
	if (first < notary->flush_below || survey(notary, open) != 0) {
		return 0;
	}
	if (!open->is_aging) {
		return ETCH_NEVER;
	}

	bool is_full = notary->log.next - first - open->clocks >= notary->batch_size;

	return is_full || first + open->notes < notary->due_below ? 0 : open->aged_at_ms;
}

/* A batch that begins among the leaves of journal 1 must be sealed as that firmware sealed it. */
static uint64_t end_of_version(const struct etch_notary *notary, uint64_t first, uint64_t limit)
{
	uint64_t boundary = notary->log.secret_from;

	return first < boundary && boundary < limit ? boundary : limit;
}

static void report_damage(struct etch_notary *notary, uint64_t index)
{
	etch_account_emit(
		&notary->account,
		&(struct etch_event){.type = ETCH_EVENT_DAMAGED, .first = index, .count = 1});
}

/* Clock leaves at either end of a batch take none of its room, so they add no transaction. */
static int add_leaves(struct etch_notary *notary, struct etch_merkle *tree, struct etch_job *job,
		      struct etch_salts *salts, uint64_t limit, uint32_t room)
{
	uint8_t *leaf = &notary->leaf[1];
	uint32_t taken = 0;

	for (; job->first + job->count < limit && job->count < ETCH_BATCH_MAX; job->count++) {
		struct etch_log_cursor cursor = notary->seal_cursor;
		int size = etch_leaves_read(notary, &cursor, job->first + job->count);

		if (size < 0) {
			return size;
		}

		enum etch_leaf_kind kind = etch_leaf_kind(leaf);

		if (taken >= room && kind != ETCH_LEAF_CLOCK) {
			break;
		}
		notary->seal_cursor = cursor;
		taken += taken > 0 || kind != ETCH_LEAF_CLOCK;
		job->readings += etch_leaf_is_users(kind);
		if (kind == ETCH_LEAF_DAMAGED) {
			report_damage(notary, job->first + job->count);
		}
		if (salts != NULL) {
			etch_salts_apply(salts, leaf, (size_t)size);
			size += ETCH_SALT_SIZE;
		}
		RETURN_IF_ERROR(etch_merkle_add(tree, notary->leaf, (size_t)size));
	}
	return 0;
}

static int prepare(void *context, struct etch_job *job, uint64_t limit, bool take_all)
{
	struct etch_notary *notary = context;
	bool is_salted = job->first >= notary->log.secret_from;
	uint8_t seed[ETCH_SEED_SIZE];
	struct etch_salts salts;
	struct etch_merkle tree;

	etch_salt_seed(seed, notary->log.secret, job->first);
	etch_salts_init(&salts, seed, notary->log.stream);
	etch_merkle_init(&tree, notary->hasher);
	job->count = 0;
	job->readings = 0;
	RETURN_IF_ERROR(add_leaves(notary, &tree, job, is_salted ? &salts : NULL,
				   end_of_version(notary, job->first, limit),
				   take_all ? ETCH_BATCH_MAX : notary->batch_size));
	job->note[NOTE_HASH] = (uint8_t)(notary->hasher->id | (is_salted ? NOTE_SALTED : 0));
	return etch_merkle_root(&tree, &job->note[NOTE_ROOT]);
}

static void describe(void *context, uint8_t out[ETCH_COMMITMENT_SIZE], const struct etch_job *job)
{
	const struct etch_notary *notary = context;

	memset(out, 0, 32);
	out[0] = (job->note[NOTE_HASH] & NOTE_SALTED) ? SALTED_VERSION : UNSALTED_VERSION;
	out[1] = job->note[NOTE_HASH] & ~NOTE_SALTED;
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

/* Leaves @p spare bytes for what follows. */
static int put_leaves(struct etch_notary *notary, struct etch_rlp_writer *message,
		      uint32_t *position, const struct etch_job *job, size_t spare)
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
		if (message->size + (size_t)size - shared + 3 * ETCH_PREFIX_MAX + spare >
		    message->capacity) {
			break;
		}
		etch_rlp_put_bytes(message, &leaf[shared], (size_t)size - shared);
		notary->upload_cursor = cursor;
	}
	etch_rlp_end_list(message, start);
	*position %= job->count;
	return 0;
}

static int put_start(void *context, struct etch_rlp_writer *message, uint32_t *position,
		     const struct etch_job *job)
{
	struct etch_notary *notary = context;
	uint8_t seed[ETCH_SEED_SIZE];

	RETURN_IF_ERROR(put_leaves(notary, message, position, job, 1 + sizeof(seed)));
	if (job->note[NOTE_HASH] & NOTE_SALTED) {
		etch_salt_seed(seed, notary->log.secret, job->first);
		etch_rlp_put_bytes(message, seed, sizeof(seed));
	}
	return 0;
}

static int put_more(void *context, struct etch_rlp_writer *message, uint32_t *position,
		    const struct etch_job *job)
{
	struct etch_notary *notary = context;

	etch_rlp_put_u64(message, ETCH_MESSAGE_LEAVES);
	etch_rlp_put_bytes(message, notary->log.stream, ETCH_STREAM_SIZE);
	etch_rlp_put_u64(message, job->first + *position);
	return put_leaves(notary, message, position, job, 0);
}

const struct etch_queue_ops etch_batch_queue = {due_ms, prepare};
const struct etch_commitment_ops etch_batch_commitments = {describe, put_start, put_more};
