/* Leaves into and out of the log, with the notes that an auditor needs between the readings. */
#include "internal.h"

#include <etch/big_endian.h>

/* A clock leaf is the longest note: a prefix, two numbers, the source, and three strings. */
#define NOTE_PAYLOAD_MAX (2 + 2 * 9 + 1 + 2 * (1 + 32) + 1 + ETCH_FIRMWARE_VERSION_MAX)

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

uint64_t etch_leaves_age_ms(const struct etch_notary *notary)
{
	const uint8_t *leaf = &notary->leaf[1];
	uint64_t time = etch_leaf_time(leaf);
	uint64_t now = etch_wall_clock_since_boot(notary) +
		       ((leaf[0] & ETCH_LEAF_UNIX_TIME) ? notary->clock.offset_ms : 0);

	return time < now && !notary->clock.is_waking ? now - time : 0;
}

static int append(struct etch_notary *notary, enum etch_leaf_kind kind, const uint8_t *payload,
		  size_t size)
{
	uint8_t *leaf = &notary->leaf[1];
	uint64_t time = etch_wall_clock_since_boot(notary) + notary->clock.offset_ms;

	leaf[0] = (uint8_t)(kind | (notary->clock.is_set ? ETCH_LEAF_UNIX_TIME : 0));
	leaf[1] = (uint8_t)(time >> 40);
	leaf[2] = (uint8_t)(time >> 32);
	etch_put_be32(&leaf[3], (uint32_t)time);
	if (size > 0) {
		memcpy(&leaf[ETCH_LEAF_HEADER_SIZE], payload, size);
	}
	RETURN_IF_ERROR(etch_log_append(&notary->log, leaf, ETCH_LEAF_HEADER_SIZE + size,
					etch_leaf_is_users(kind)));
	notary->lacks_clock_leaf = kind != ETCH_LEAF_CLOCK || !notary->clock.has_block;
	return 0;
}

static int append_list(struct etch_notary *notary, enum etch_leaf_kind kind,
		       struct etch_rlp_writer *items)
{
	etch_rlp_end_list(items, 0);
	return append(notary, kind, items->buffer, items->size);
}

static void put_firmware(struct etch_rlp_writer *items, const struct etch_firmware *firmware)
{
	const char *version = firmware->version != NULL ? firmware->version : "";
	size_t size = strlen(version);

	/* The cut must not fall within a character. */
	while (size > ETCH_FIRMWARE_VERSION_MAX || (size > 0 && (version[size] & 0xc0) == 0x80)) {
		size--;
	}
	etch_rlp_put_bytes(items, (const uint8_t *)version, size);
	etch_rlp_put_bytes(items, firmware->hash, firmware->hash != NULL ? 32 : 0);
}

static int note_boot(struct etch_notary *notary)
{
	uint8_t payload[NOTE_PAYLOAD_MAX];
	struct etch_rlp_writer items = ETCH_RLP_WRITER(payload, sizeof(payload));
	bool key_is_older = notary->log.next == 0 && etch_account_key_is_older(&notary->account);

	etch_rlp_put_u64(&items, (notary->log.torn ? ETCH_BOOT_TORN : 0) |
					 (key_is_older ? ETCH_BOOT_KEY_IS_OLDER : 0));
	put_firmware(&items, &notary->firmware);
	RETURN_IF_ERROR(append_list(notary, ETCH_LEAF_BOOT, &items));
	notary->boot_noted = true;
	return 0;
}

static int note_clock(struct etch_notary *notary)
{
	uint8_t payload[NOTE_PAYLOAD_MAX];
	struct etch_rlp_writer items = ETCH_RLP_WRITER(payload, sizeof(payload));

	etch_rlp_put_u64(&items, etch_wall_clock_since_boot(notary));
	etch_rlp_put_u64(&items, notary->clock.block_number);
	etch_rlp_put_bytes(&items, notary->clock.block_hash,
			   notary->clock.has_block ? sizeof(notary->clock.block_hash) : 0);
	etch_rlp_put_u64(&items, etch_wall_clock_source(&notary->clock));
	put_firmware(&items, &notary->firmware);
	RETURN_IF_ERROR(append_list(notary, ETCH_LEAF_CLOCK, &items));
	notary->clock.is_unnoted = false;
	return 0;
}

static int note_refused(struct etch_notary *notary)
{
	uint8_t payload[8];
	struct etch_rlp_writer items = ETCH_RLP_WRITER(payload, sizeof(payload));

	etch_rlp_put_u64(&items, notary->refusals.count);
	if (notary->refusals.is_lower_bound) {
		etch_rlp_put_u64(&items, 1);
	}
	RETURN_IF_ERROR(append_list(notary, ETCH_LEAF_REFUSED, &items));
	notary->refusals = (struct etch_refusals){0};
	return 0;
}

/* etch_refusals_restore() relies on this order. */
int etch_leaves_append_notes(struct etch_notary *notary)
{
	if (!notary->boot_noted) {
		etch_wall_clock_end_wake(notary);
		RETURN_IF_ERROR(note_boot(notary));
		etch_wall_clock_save(notary);
	}
	RETURN_IF_ERROR(notary->refusals.count > 0 ? note_refused(notary) : 0);
	return notary->clock.is_unnoted ? note_clock(notary) : 0;
}

int etch_leaves_append(struct etch_notary *notary, uint64_t *index, enum etch_leaf_kind kind,
		       const uint8_t *payload, size_t size)
{
	RETURN_IF_ERROR(etch_leaves_append_notes(notary));
	RETURN_IF_ERROR(append(notary, kind, payload, size));
	if (index != NULL) {
		*index = notary->log.next - 1;
	}
	return 0;
}
