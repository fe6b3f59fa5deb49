#include <etch/ledger.h>

#include <errno.h>
#include <string.h>

/* Row 0 is the settlement, and row 1 + n is slot n. Both are RLP items, with no list round them. */
#define SETTLEMENT_KEY 0

static void encode_settlement(struct etch_row *row, const struct etch_settlement *settled)
{
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(row->bytes, sizeof(row->bytes));

	etch_rlp_put_bytes(&writer, settled->stream, ETCH_STREAM_SIZE);
	etch_rlp_put_u64(&writer, settled->nonce);
	etch_rlp_put_u64(&writer, settled->freed[ETCH_QUEUE_BATCHES]);
	etch_rlp_put_u64(&writer, settled->freed[ETCH_QUEUE_CALLS]);
	etch_rlp_put_u64(&writer, settled->readings);
	etch_rlp_put_bytes(&writer, settled->address, ETCH_ADDRESS_SIZE);
	row->key = SETTLEMENT_KEY;
	row->size = writer.size;
}

static int decode_settlement(struct etch_settlement *out, const struct etch_row *row)
{
	bool failed = false;
	struct etch_rlp_reader reader = ETCH_RLP_READER(row->bytes, row->size, &failed);

	etch_rlp_get_fixed(&reader, out->stream, ETCH_STREAM_SIZE);
	out->nonce = etch_rlp_get_u64(&reader);
	out->freed[ETCH_QUEUE_BATCHES] = etch_rlp_get_u64(&reader);
	out->freed[ETCH_QUEUE_CALLS] = etch_rlp_get_u64(&reader);
	out->readings = etch_rlp_get_u64(&reader);
	etch_rlp_get_fixed(&reader, out->address, ETCH_ADDRESS_SIZE);
	return failed ? -EXDEV : 0;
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
	return failed || queue >= ETCH_QUEUE_COUNT || out->job.count == 0 ? -EXDEV : 0;
}

static bool is_final(const struct etch_ledger *ledger, const struct etch_slot *slot)
{
	return slot->first + slot->count <= ledger->settled.freed[slot->queue];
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

static void derive(struct etch_ledger *ledger)
{
	ledger->next_nonce = ledger->settled.nonce;
	memcpy(ledger->unsigned_from, ledger->settled.freed, sizeof(ledger->unsigned_from));

	/* Slots are mostly in order, so few passes are needed. */
	for (bool moved = true; moved;) {
		moved = false;
		ETCH_FOR_EACH_SLOT(ledger, slot) {
			uint64_t *from = &ledger->unsigned_from[slot->queue];

			if (is_final(ledger, slot)) {
				slot->place = 0;
				continue;
			}
			if (slot->nonce == ledger->next_nonce) {
				ledger->next_nonce++;
				moved = true;
			}
			if (slot->first <= *from && *from - slot->first < slot->count) {
				*from = slot->first + slot->count;
				moved = true;
			}
		}
	}
}

static int replay_job(struct etch_ledger *ledger, struct etch_slot *beyond,
		      const struct etch_row *row)
{
	struct etch_signed_job signed_job;
	int error = decode_job(&signed_job, row);

	if (error != 0) {
		return error;
	}

	struct etch_slot slot = slot_for(&signed_job, row->place);

	if (row->key <= ledger->slot_count) {
		ledger->slots[row->key - 1] = slot;
	} else if (slot.first >= beyond[slot.queue].first) {
		beyond[slot.queue] = slot;
	}
	return 0;
}

static int replay(struct etch_ledger *ledger, const struct etch_storage *storage)
{
	/* For each queue, the latest job in a slot that this build does not have. */
	struct etch_slot beyond[ETCH_QUEUE_COUNT] = {0};
	struct etch_row row = {0};
	int error = etch_table_mount(&ledger->table, storage);

	memset(ledger->slots, 0, ledger->slot_count * sizeof(*ledger->slots));
	while (error == 0 && (error = etch_table_next(&ledger->table, &row)) == 0) {
		if (row.key == SETTLEMENT_KEY) {
			error = decode_settlement(&ledger->settled, &row);
			ledger->has_settlement = true;
		} else {
			error = replay_job(ledger, beyond, &row);
		}
	}
	if (error != -ENOENT) {
		return error;
	}
	for (int queue = 0; queue < ETCH_QUEUE_COUNT; queue++) {
		if (!is_final(ledger, &beyond[queue])) {
			return -E2BIG;
		}
	}
	derive(ledger);
	return 0;
}

int etch_ledger_open(struct etch_ledger *ledger, const struct etch_storage *storage,
		     struct etch_slot *slots, uint16_t slot_count)
{
	*ledger = (struct etch_ledger){.slots = slots, .slot_count = slot_count};

	int error = replay(ledger, storage);

	if (error == 0 && etch_table_bank_size(&ledger->table) <
				  ETCH_PENDING_BANK_SIZE(slot_count, storage->write_size)) {
		return -ENOSPC;
	}
	return error;
}

int etch_ledger_recover(struct etch_ledger *ledger)
{
	int error = ledger->doubtful ? replay(ledger, ledger->table.storage) : 0;

	ledger->doubtful = error != 0;
	return error;
}

struct etch_slot *etch_ledger_next(const struct etch_ledger *ledger, struct etch_slot *slot)
{
	struct etch_slot *end = &ledger->slots[ledger->slot_count];

	for (slot = slot == NULL ? ledger->slots : slot + 1; slot < end; slot++) {
		if (slot->place != 0) {
			return slot;
		}
	}
	return NULL;
}

struct etch_slot *etch_ledger_free_slot(const struct etch_ledger *ledger)
{
	for (uint16_t i = 0; i < ledger->slot_count; i++) {
		if (ledger->slots[i].place == 0) {
			return &ledger->slots[i];
		}
	}
	return NULL;
}

struct etch_slot *etch_ledger_at_nonce(const struct etch_ledger *ledger, uint64_t nonce)
{
	ETCH_FOR_EACH_SLOT(ledger, slot) {
		if (slot->nonce == nonce) {
			return slot;
		}
	}
	return NULL;
}

bool etch_ledger_is_front(const struct etch_ledger *ledger, const struct etch_slot *slot)
{
	return slot->first <= ledger->settled.freed[slot->queue];
}

static int copy_rows(struct etch_ledger *ledger, struct etch_table *fresh)
{
	struct etch_row row;

	encode_settlement(&row, &ledger->settled);

	int error = etch_table_put(fresh, &row);

	if (error != 0) {
		return error;
	}
	ETCH_FOR_EACH_SLOT(ledger, slot) {
		error = etch_table_get(&ledger->table, &row, slot->place);
		error = error != 0 ? error : etch_table_put(fresh, &row);
		if (error != 0) {
			return error;
		}
		slot->place = row.place;
	}
	return 0;
}

static int change_bank(struct etch_ledger *ledger)
{
	struct etch_table fresh;
	int error = etch_table_change_bank(&ledger->table, &fresh);

	error = error != 0 ? error : copy_rows(ledger, &fresh);
	error = error != 0 ? error : etch_table_commit(&fresh);
	if (error == 0) {
		ledger->table = fresh;
	}
	return error;
}

static int put(struct etch_ledger *ledger, struct etch_row *row)
{
	if (ledger->doubtful) {
		return -EIO;
	}

	int error = etch_table_put(&ledger->table, row);

	if (error == -ENOSPC) {
		error = change_bank(ledger);
		error = error != 0 ? error : etch_table_put(&ledger->table, row);
	}
	ledger->doubtful = error != 0;
	return error == -EBADMSG ? -EIO : error;
}

int etch_ledger_load(struct etch_ledger *ledger, struct etch_signed_job *out,
		     const struct etch_slot *slot)
{
	struct etch_row row;
	int error = etch_table_get(&ledger->table, &row, slot->place);

	ledger->doubtful |= error == -EBADMSG;
	if (error != 0) {
		return error == -EBADMSG ? -EIO : error;
	}
	return decode_job(out, &row);
}

int etch_ledger_store(struct etch_ledger *ledger, struct etch_slot *slot,
		      const struct etch_signed_job *signed_job)
{
	struct etch_row row = {.key = 1 + (uint32_t)(slot - ledger->slots)};
	int error = encode_job(&row, signed_job);

	error = error != 0 ? error : put(ledger, &row);
	if (error == 0) {
		*slot = slot_for(signed_job, row.place);
		derive(ledger);
	}
	return error;
}

int etch_ledger_settle(struct etch_ledger *ledger, const struct etch_settlement *settled)
{
	struct etch_row row;

	/* A first bank is committed with this settlement in it, never with a blank one. */
	if (!ledger->has_settlement) {
		ledger->settled = *settled;
	}
	encode_settlement(&row, settled);

	int error = put(ledger, &row);

	if (error == 0) {
		ledger->settled = *settled;
		ledger->has_settlement = true;
		derive(ledger);
	}
	return error;
}

int etch_ledger_restart(struct etch_ledger *ledger, const struct etch_settlement *settled)
{
	if (ledger->doubtful) {
		return -EIO;
	}
	memset(ledger->slots, 0, ledger->slot_count * sizeof(*ledger->slots));
	ledger->settled = *settled;
	derive(ledger);

	int error = change_bank(ledger);

	ledger->doubtful = error != 0;
	return error;
}

void etch_ledger_set_final_nonce(struct etch_ledger *ledger, uint64_t nonce)
{
	ledger->settled.nonce = nonce;
	derive(ledger);
}
