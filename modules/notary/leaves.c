/* Leaves into and out of the log, with the notes that an auditor needs between the readings. */
#include "internal.h"

int etch_leaves_read(struct etch_notary *notary, struct etch_log_cursor *cursor, uint64_t index)
{
	uint8_t *leaf = &notary->leaf[1];
	int size = etch_log_read(&notary->log, cursor, leaf, ETCH_LEAF_MAX, index);

	if (size == -EBADMSG || size == -EMSGSIZE || (size >= 0 && size < ETCH_LEAF_HEADER_SIZE)) {
		memset(leaf, 0, ETCH_LEAF_HEADER_SIZE);
		leaf[0] = ETCH_LEAF_DAMAGED;
		return ETCH_LEAF_HEADER_SIZE;
	}
	return size;
}

static uint64_t unix_offset_ms(const struct etch_notary *notary)
{
	return notary->clock_set ? notary->clock.unix_ms - notary->clock_set_at_ms : 0;
}

uint64_t etch_leaves_written_ms(const struct etch_notary *notary)
{
	const uint8_t *leaf = &notary->leaf[1];
	uint64_t now = etch_account_now(&notary->account);
	uint64_t time = 0;

	for (int i = 1; i <= ETCH_LEAF_TIME_SIZE; i++) {
		time = time << 8 | leaf[i];
	}
	time -= (leaf[0] & ETCH_LEAF_UNIX_TIME) ? unix_offset_ms(notary) : 0;
	return time < now ? time : now;
}

static int append(struct etch_notary *notary, enum etch_leaf_kind kind, const uint8_t *payload,
		  size_t size)
{
	uint8_t *leaf = &notary->leaf[1];
	uint64_t time = etch_account_now(&notary->account) + unix_offset_ms(notary);

	leaf[0] = (uint8_t)(kind | (notary->clock_set ? ETCH_LEAF_UNIX_TIME : 0));
	for (int i = ETCH_LEAF_TIME_SIZE; i > 0; i--, time >>= 8) {
		leaf[i] = (uint8_t)time;
	}
	if (size > 0) {
		memcpy(&leaf[ETCH_LEAF_HEADER_SIZE], payload, size);
	}
	return etch_log_append(&notary->log, leaf, ETCH_LEAF_HEADER_SIZE + size,
			       etch_leaf_is_users(kind));
}

static int note_boot(struct etch_notary *notary)
{
	static const uint8_t torn = 1;
	int error = append(notary, ETCH_LEAF_BOOT, &torn, notary->log.torn ? 1 : 0);

	notary->boot_noted = error == 0;
	return error;
}

static int note_clock(struct etch_notary *notary)
{
	uint8_t payload[56];
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(payload, sizeof(payload));

	etch_rlp_put_u64(&writer, etch_account_now(&notary->account));
	etch_rlp_put_u64(&writer, notary->clock.block_number);
	etch_rlp_put_bytes(&writer, notary->clock.block_hash, sizeof(notary->clock.block_hash));
	etch_rlp_end_list(&writer, 0);

	int error = append(notary, ETCH_LEAF_CLOCK, payload, writer.size);

	notary->clock_unnoted = error != 0;
	return error;
}

static int note_refused(struct etch_notary *notary)
{
	uint8_t payload[8];
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(payload, sizeof(payload));

	etch_rlp_put_u64(&writer, notary->refused);
	etch_rlp_end_list(&writer, 0);

	int error = append(notary, ETCH_LEAF_REFUSED, payload, writer.size);

	notary->refused = error == 0 ? 0 : notary->refused;
	return error;
}

int etch_leaves_append(struct etch_notary *notary, uint64_t *index, enum etch_leaf_kind kind,
		       const uint8_t *payload, size_t size)
{
	RETURN_IF_ERROR(notary->boot_noted ? 0 : note_boot(notary));
	RETURN_IF_ERROR(notary->clock_unnoted ? note_clock(notary) : 0);
	RETURN_IF_ERROR(notary->refused > 0 ? note_refused(notary) : 0);
	RETURN_IF_ERROR(append(notary, kind, payload, size));
	if (index != NULL) {
		*index = notary->log.next - 1;
	}
	return 0;
}

void etch_leaves_set_clock(struct etch_notary *notary, const struct etch_relay_time *time)
{
	bool dates_earlier_leaves = notary->boot_noted && !notary->clock_set;

	notary->clock = *time;
	notary->clock_set_at_ms = etch_account_now(&notary->account);
	notary->clock_set = true;
	notary->clock_unnoted = true;

	/* Otherwise the note waits for a reading, so that an idle device writes nothing. */
	if (dates_earlier_leaves && !notary->stream_ended) {
		(void)note_clock(notary);
	}
}
