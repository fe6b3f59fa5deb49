#include <etch/pending.h>

#include <etch/error.h>

#include <errno.h>
#include <string.h>

/* Row 1 + n is slot n. Every row is RLP items, with no list round them. */
#define CHECKPOINT_KEY 0
#define REFUSALS_KEY   UINT32_MAX
#define CLOCK_KEY      (UINT32_MAX - 1)
#define SUMMARY_KEY    (UINT32_MAX - 2)

static size_t outcomes_size(const struct etch_checkpoint *checkpoint)
{
	size_t size = sizeof(checkpoint->outcomes);

	while (size > 0 && checkpoint->outcomes[size - 1] == 0) {
		size--;
	}
	return size;
}

static void encode_checkpoint(struct etch_row *row, const struct etch_checkpoint *checkpoint)
{
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(row->bytes, sizeof(row->bytes));

	etch_rlp_put_bytes(&writer, checkpoint->stream, ETCH_STREAM_SIZE);
	etch_rlp_put_u64(&writer, checkpoint->nonce);
	etch_rlp_put_u64(&writer, checkpoint->freed[ETCH_QUEUE_BATCHES]);
	etch_rlp_put_u64(&writer, checkpoint->freed[ETCH_QUEUE_CALLS]);
	etch_rlp_put_u64(&writer, checkpoint->readings);
	etch_rlp_put_bytes(&writer, checkpoint->address, ETCH_ADDRESS_SIZE);
	etch_rlp_put_u64(&writer, checkpoint->key_is_older);
	etch_rlp_put_bytes(&writer, checkpoint->outcomes, outcomes_size(checkpoint));
	row->key = CHECKPOINT_KEY;
	row->size = writer.size;
}

static int decode_checkpoint(struct etch_checkpoint *out, const struct etch_row *row)
{
	bool failed = false;
	struct etch_rlp_reader reader = ETCH_RLP_READER(row->bytes, row->size, &failed);

	etch_rlp_get_fixed(&reader, out->stream, ETCH_STREAM_SIZE);
	out->nonce = etch_rlp_get_u64(&reader);
	out->freed[ETCH_QUEUE_BATCHES] = etch_rlp_get_u64(&reader);
	out->freed[ETCH_QUEUE_CALLS] = etch_rlp_get_u64(&reader);
	out->readings = etch_rlp_get_u64(&reader);
	etch_rlp_get_fixed(&reader, out->address, ETCH_ADDRESS_SIZE);
	out->key_is_older = etch_rlp_more(&reader) && etch_rlp_get_u32(&reader) != 0;
	memset(out->outcomes, 0, sizeof(out->outcomes));
	if (etch_rlp_more(&reader)) {
		struct etch_span outcomes = etch_rlp_get_bytes(&reader);

		if (outcomes.size > sizeof(out->outcomes)) {
			return -EXDEV;
		}
		memcpy(out->outcomes, outcomes.bytes, outcomes.size);
	}
	return failed ? -EXDEV : 0;
}

static void put_refusals(struct etch_rlp_writer *writer, const struct etch_refusals *refusals)
{
	etch_rlp_put_u64(writer, refusals->count);
	etch_rlp_put_u64(writer, refusals->is_lower_bound);
	etch_rlp_put_u64(writer, refusals->index);
}

static void get_refusals(struct etch_rlp_reader *reader, struct etch_refusals *out)
{
	out->count = etch_rlp_get_u32(reader);
	out->is_lower_bound = etch_rlp_get_u32(reader) != 0;
	out->index = etch_rlp_get_u64(reader);
}

static void encode_refusals(struct etch_row *row, const struct etch_refusals *refusals)
{
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(row->bytes, sizeof(row->bytes));

	put_refusals(&writer, refusals);
	row->key = REFUSALS_KEY;
	row->size = writer.size;
}

static void put_clock(struct etch_rlp_writer *writer, const struct etch_saved_clock *clock)
{
	etch_rlp_put_u64(writer, clock->source);
	etch_rlp_put_u64(writer, clock->is_set);
	etch_rlp_put_u64(writer, clock->boot_noted);
	etch_rlp_put_u64(writer, clock->rtc_at_boot_ms);
	etch_rlp_put_u64(writer, clock->offset_ms);
	etch_rlp_put_u64(writer, clock->since_boot_ms);
	etch_rlp_put_u64(writer, clock->index);
	etch_rlp_put_u64(writer, clock->firmware);
}

static void get_clock(struct etch_rlp_reader *reader, struct etch_saved_clock *out)
{
	out->source = (uint8_t)etch_rlp_get_u32(reader);
	out->is_set = etch_rlp_get_u32(reader) != 0;
	out->boot_noted = etch_rlp_get_u32(reader) != 0;
	out->rtc_at_boot_ms = etch_rlp_get_u64(reader);
	out->offset_ms = etch_rlp_get_u64(reader);
	out->since_boot_ms = etch_rlp_get_u64(reader);
	out->index = etch_rlp_get_u64(reader);
	out->firmware = etch_rlp_get_u32(reader);
}

static void encode_clock(struct etch_row *row, const struct etch_saved_clock *clock)
{
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(row->bytes, sizeof(row->bytes));

	put_clock(&writer, clock);
	row->key = CLOCK_KEY;
	row->size = writer.size;
}

/* All that recording and the status need of the table. */
static void encode_summary(struct etch_row *row, const struct etch_pending *pending)
{
	const struct etch_checkpoint *checkpoint = &pending->checkpoint;
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(row->bytes, sizeof(row->bytes));

	etch_rlp_put_bytes(&writer, checkpoint->stream, ETCH_STREAM_SIZE);
	etch_rlp_put_bytes(&writer, checkpoint->address, ETCH_ADDRESS_SIZE);
	etch_rlp_put_u64(&writer, checkpoint->key_is_older);
	etch_rlp_put_u64(&writer, checkpoint->freed[ETCH_QUEUE_BATCHES]);
	etch_rlp_put_u64(&writer, checkpoint->readings);
	etch_rlp_put_u64(&writer, pending->unsigned_from[ETCH_QUEUE_BATCHES]);
	etch_rlp_put_u64(&writer, pending->next_nonce);
	etch_rlp_put_u64(&writer, pending->used);
	put_refusals(&writer, &pending->refusals);
	put_clock(&writer, &pending->clock);
	row->key = SUMMARY_KEY;
	row->size = writer.size;
}

static int decode_summary(struct etch_pending *out, const struct etch_row *row)
{
	struct etch_checkpoint *checkpoint = &out->checkpoint;
	bool failed = row->key != SUMMARY_KEY;
	struct etch_rlp_reader reader = ETCH_RLP_READER(row->bytes, row->size, &failed);

	etch_rlp_get_fixed(&reader, checkpoint->stream, ETCH_STREAM_SIZE);
	etch_rlp_get_fixed(&reader, checkpoint->address, ETCH_ADDRESS_SIZE);
	checkpoint->key_is_older = etch_rlp_get_u32(&reader) != 0;
	checkpoint->freed[ETCH_QUEUE_BATCHES] = etch_rlp_get_u64(&reader);
	checkpoint->readings = etch_rlp_get_u64(&reader);
	out->unsigned_from[ETCH_QUEUE_BATCHES] = etch_rlp_get_u64(&reader);
	out->next_nonce = etch_rlp_get_u64(&reader);
	out->used = (uint16_t)etch_rlp_get_u32(&reader);
	get_refusals(&reader, &out->refusals);
	get_clock(&reader, &out->clock);
	return failed || out->used > out->slot_count ? -EBADMSG : 0;
}

static int encode_job(struct etch_row *row, const struct etch_signed_job *in)
{
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(row->bytes, sizeof(row->bytes));

	etch_rlp_put_u64(&writer, in->job.queue);
	etch_rlp_put_u64(&writer, in->job.first);
	etch_rlp_put_u64(&writer, in->job.count);
	etch_rlp_put_u64(&writer, in->job.readings);
	etch_rlp_put_bytes(&writer, in->job.note, ETCH_JOB_NOTE_SIZE);
	etch_rlp_put_u64(&writer, in->type);
	etch_rlp_put_u64(&writer, in->nonce);
	etch_rlp_put_u64(&writer, in->price.gas_limit);
	etch_rlp_put_u256(&writer, &in->price.tip);
	etch_rlp_put_u256(&writer, &in->price.fee);
	etch_rlp_put_bytes(&writer, in->signature.r, sizeof(in->signature.r));
	etch_rlp_put_bytes(&writer, in->signature.s, sizeof(in->signature.s));
	etch_rlp_put_u64(&writer, in->signature.recovery);
	if (in->nonce == ETCH_NO_NONCE) {
		etch_rlp_put_u64(&writer, in->policy_version);
	}
	row->size = writer.size;
	return writer.overflow ? -EMSGSIZE : 0;
}

static int decode_job(struct etch_signed_job *out, const struct etch_row *row)
{
	bool failed = false;
	struct etch_rlp_reader reader = ETCH_RLP_READER(row->bytes, row->size, &failed);
	uint32_t queue = etch_rlp_get_u32(&reader);

	out->job.queue = (enum etch_queue_id)queue;
	out->job.first = etch_rlp_get_u64(&reader);
	out->job.count = (uint16_t)etch_rlp_get_u32(&reader);
	out->job.readings = (uint16_t)etch_rlp_get_u32(&reader);
	etch_rlp_get_fixed(&reader, out->job.note, ETCH_JOB_NOTE_SIZE);
	out->type = (enum etch_tx_type)etch_rlp_get_u32(&reader);
	out->nonce = etch_rlp_get_u64(&reader);
	out->price.gas_limit = etch_rlp_get_u64(&reader);
	etch_rlp_get_u256(&reader, &out->price.tip);
	etch_rlp_get_u256(&reader, &out->price.fee);
	etch_rlp_get_fixed(&reader, out->signature.r, sizeof(out->signature.r));
	etch_rlp_get_fixed(&reader, out->signature.s, sizeof(out->signature.s));
	out->signature.recovery = (uint8_t)etch_rlp_get_u32(&reader);
	out->policy_version = out->nonce == ETCH_NO_NONCE ? etch_rlp_get_u32(&reader) : 0;
	failed |= out->nonce == ETCH_NO_NONCE && queue != ETCH_QUEUE_BATCHES;
	return failed || queue >= ETCH_QUEUE_COUNT || out->job.count == 0 ? -EXDEV : 0;
}

bool etch_pending_is_final(const struct etch_pending *pending, const struct etch_slot *slot)
{
	return slot->first + slot->count <= pending->checkpoint.freed[slot->queue];
}

static struct etch_slot slot_for(const struct etch_signed_job *in, uint32_t place)
{
	return (struct etch_slot){.nonce = in->nonce,
				  .first = in->job.first,
				  .place = place,
				  .count = in->job.count,
				  .readings = in->job.readings,
				  .queue = (uint8_t)in->job.queue};
}

/*
 * A round can make a batch final while its own transaction is unmined. That nonce is given back,
 * unless a later transaction would then wait behind a gap.
 */
static bool fills_a_gap(const struct etch_pending *pending, const struct etch_slot *slot)
{
	bool has_later = false;

	if (slot->queue != ETCH_QUEUE_BATCHES || slot->nonce < pending->checkpoint.nonce) {
		return false;
	}
	ETCH_FOR_EACH_SLOT(pending, other) {
		if (other->nonce == ETCH_NO_NONCE || etch_pending_is_final(pending, other)) {
			continue;
		}
		if (other->nonce == slot->nonce) {
			return false;
		}
		has_later |= other->nonce > slot->nonce;
	}
	return has_later;
}

static void derive(struct etch_pending *pending)
{
	pending->used = 0;
	pending->next_nonce = pending->checkpoint.nonce;
	memcpy(pending->unsigned_from, pending->checkpoint.freed, sizeof(pending->unsigned_from));

	ETCH_FOR_EACH_SLOT(pending, slot) {
		if (etch_pending_is_final(pending, slot) && !fills_a_gap(pending, slot)) {
			slot->place = 0;
		}
		pending->used += slot->place != 0;
	}

	/* Slots are mostly in order, so few passes are needed. */
	for (bool moved = true; moved;) {
		moved = false;
		ETCH_FOR_EACH_SLOT(pending, slot) {
			uint64_t *from = &pending->unsigned_from[slot->queue];

			if (slot->nonce == pending->next_nonce) {
				pending->next_nonce++;
				moved = true;
			}
			if (slot->first <= *from && *from - slot->first < slot->count) {
				*from = slot->first + slot->count;
				moved = true;
			}
		}
	}
}

static int replay_job(struct etch_pending *pending, struct etch_slot *beyond,
		      const struct etch_row *row)
{
	struct etch_signed_job signed_job;

	RETURN_IF_ERROR(decode_job(&signed_job, row));

	struct etch_slot slot = slot_for(&signed_job, row->place);

	if (row->key <= pending->slot_count) {
		pending->slots[row->key - 1] = slot;
	} else if (slot.first >= beyond[slot.queue].first) {
		beyond[slot.queue] = slot;
	}
	return 0;
}

static int replay_row(struct etch_pending *pending, struct etch_slot *beyond,
		      const struct etch_row *row)
{
	bool failed = false;
	struct etch_rlp_reader reader = ETCH_RLP_READER(row->bytes, row->size, &failed);

	pending->is_summarised = row->key == SUMMARY_KEY;
	if (row->key == CHECKPOINT_KEY) {
		pending->has_checkpoint = true;
		return decode_checkpoint(&pending->checkpoint, row);
	}
	if (row->key == REFUSALS_KEY) {
		get_refusals(&reader, &pending->refusals);
	} else if (row->key == CLOCK_KEY) {
		get_clock(&reader, &pending->clock);
	} else if (row->key != SUMMARY_KEY) {
		return replay_job(pending, beyond, row);
	}
	return failed ? -EXDEV : 0;
}

static int replay(struct etch_pending *pending, const struct etch_storage *storage)
{
	/* For each queue, the latest job in a slot that this build does not have. */
	struct etch_slot beyond[ETCH_QUEUE_COUNT] = {0};
	struct etch_row row = {0};
	int error = etch_table_mount(&pending->table, storage);

	memset(pending->slots, 0, pending->slot_count * sizeof(*pending->slots));
	while (error == 0 && (error = etch_table_next(&pending->table, &row)) == 0) {
		error = replay_row(pending, beyond, &row);
	}
	if (error != -ENOENT) {
		return error;
	}
	for (int queue = 0; queue < ETCH_QUEUE_COUNT; queue++) {
		if (!etch_pending_is_final(pending, &beyond[queue])) {
			return -E2BIG;
		}
	}
	derive(pending);
	return 0;
}

int etch_pending_open(struct etch_pending *pending, const struct etch_storage *storage,
		      struct etch_slot *slots, uint16_t slot_count)
{
	*pending = (struct etch_pending){.slots = slots, .slot_count = slot_count};

	RETURN_IF_ERROR(replay(pending, storage));
	if (etch_table_bank_size(&pending->table) <
	    ETCH_PENDING_BANK_SIZE(slot_count, storage->write_size)) {
		return -ENOSPC;
	}
	return 0;
}

int etch_pending_resume(struct etch_pending *pending, const struct etch_storage *storage,
			struct etch_slot *slots, uint16_t slot_count)
{
	struct etch_row row;

	*pending = (struct etch_pending){
		.slots = slots, .slot_count = slot_count, .is_summarised = true};
	memset(slots, 0, slot_count * sizeof(*slots));
	RETURN_IF_ERROR(etch_table_peek(&row, storage));
	return decode_summary(pending, &row);
}

int etch_pending_recover(struct etch_pending *pending)
{
	int error = pending->needs_reload ? replay(pending, pending->table.storage) : 0;

	pending->needs_reload = error != 0;
	return error;
}

struct etch_slot *etch_pending_next(const struct etch_pending *pending, struct etch_slot *slot)
{
	struct etch_slot *end = &pending->slots[pending->slot_count];

	for (slot = slot == NULL ? pending->slots : slot + 1; slot < end; slot++) {
		if (slot->place != 0) {
			return slot;
		}
	}
	return NULL;
}

struct etch_slot *etch_pending_free_slot(const struct etch_pending *pending)
{
	for (uint16_t i = 0; i < pending->slot_count; i++) {
		if (pending->slots[i].place == 0) {
			return &pending->slots[i];
		}
	}
	return NULL;
}

struct etch_slot *etch_pending_at_nonce(const struct etch_pending *pending, uint64_t nonce)
{
	ETCH_FOR_EACH_SLOT(pending, slot) {
		if (slot->nonce == nonce && nonce != ETCH_NO_NONCE) {
			return slot;
		}
	}
	return NULL;
}

bool etch_pending_is_oldest(const struct etch_pending *pending, const struct etch_slot *slot)
{
	return slot->first <= pending->checkpoint.freed[slot->queue];
}

static int copy_rows(struct etch_pending *pending, struct etch_table *fresh)
{
	struct etch_row row;

	encode_checkpoint(&row, &pending->checkpoint);
	RETURN_IF_ERROR(etch_table_put(fresh, &row));
	if (pending->refusals.count > 0) {
		encode_refusals(&row, &pending->refusals);
		RETURN_IF_ERROR(etch_table_put(fresh, &row));
	}
	if (pending->clock.source != 0) {
		encode_clock(&row, &pending->clock);
		RETURN_IF_ERROR(etch_table_put(fresh, &row));
	}
	ETCH_FOR_EACH_SLOT(pending, slot) {
		RETURN_IF_ERROR(etch_table_get(&pending->table, &row, slot->place));
		RETURN_IF_ERROR(etch_table_put(fresh, &row));
		slot->place = row.place;
	}
	return 0;
}

static int change_bank(struct etch_pending *pending)
{
	struct etch_table fresh;

	RETURN_IF_ERROR(etch_table_change_bank(&pending->table, &fresh));
	RETURN_IF_ERROR(copy_rows(pending, &fresh));
	RETURN_IF_ERROR(etch_table_commit(&fresh));
	pending->table = fresh;
	return 0;
}

static int put(struct etch_pending *pending, struct etch_row *row)
{
	if (pending->needs_reload) {
		return -EIO;
	}

	int error = etch_table_put(&pending->table, row);

	if (error == -ENOSPC) {
		error = change_bank(pending);
		if (error == 0) {
			error = etch_table_put(&pending->table, row);
		}
	}
	pending->needs_reload = error != 0;
	pending->is_summarised = error == 0 && row->key == SUMMARY_KEY;
	return error == -EBADMSG ? -EIO : error;
}

int etch_pending_load(struct etch_pending *pending, struct etch_signed_job *out,
		      const struct etch_slot *slot)
{
	struct etch_row row;
	int error = etch_table_get(&pending->table, &row, slot->place);

	pending->needs_reload |= error == -EBADMSG;
	if (error != 0) {
		return error == -EBADMSG ? -EIO : error;
	}
	return decode_job(out, &row);
}

int etch_pending_store(struct etch_pending *pending, struct etch_slot *slot,
		       const struct etch_signed_job *signed_job)
{
	struct etch_row row = {.key = 1 + (uint32_t)(slot - pending->slots)};

	RETURN_IF_ERROR(encode_job(&row, signed_job));
	RETURN_IF_ERROR(put(pending, &row));
	*slot = slot_for(signed_job, row.place);
	derive(pending);
	return 0;
}

int etch_pending_checkpoint(struct etch_pending *pending, const struct etch_checkpoint *checkpoint)
{
	struct etch_row row;

	/* A first bank is committed with this checkpoint in it, never with a blank one. */
	if (!pending->has_checkpoint) {
		pending->checkpoint = *checkpoint;
	}
	encode_checkpoint(&row, checkpoint);
	RETURN_IF_ERROR(put(pending, &row));
	pending->checkpoint = *checkpoint;
	pending->has_checkpoint = true;
	derive(pending);
	return 0;
}

int etch_pending_store_refusals(struct etch_pending *pending, const struct etch_refusals *refusals)
{
	struct etch_row row;

	encode_refusals(&row, refusals);
	RETURN_IF_ERROR(put(pending, &row));
	pending->refusals = *refusals;
	return 0;
}

int etch_pending_store_clock(struct etch_pending *pending, const struct etch_saved_clock *clock)
{
	struct etch_row row;

	encode_clock(&row, clock);
	RETURN_IF_ERROR(put(pending, &row));
	pending->clock = *clock;
	return 0;
}

int etch_pending_summarise(struct etch_pending *pending)
{
	struct etch_row row;

	if (pending->is_summarised) {
		return 0;
	}
	encode_summary(&row, pending);
	return put(pending, &row);
}

int etch_pending_restart(struct etch_pending *pending, const struct etch_checkpoint *checkpoint)
{
	if (pending->needs_reload) {
		return -EIO;
	}
	memset(pending->slots, 0, pending->slot_count * sizeof(*pending->slots));
	pending->checkpoint = *checkpoint;
	pending->is_summarised = false;
	derive(pending);

	int error = change_bank(pending);

	pending->needs_reload = error != 0;
	return error;
}

void etch_pending_set_final_nonce(struct etch_pending *pending, uint64_t nonce)
{
	pending->checkpoint.nonce = nonce;
	derive(pending);
}
