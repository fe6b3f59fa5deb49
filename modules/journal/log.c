#include <etch/log.h>

#include "record.h"

#define LABEL_SIZE_1   28
#define LABEL_SIZE     (LABEL_SIZE_1 + 8 + ETCH_LOG_SECRET_SIZE)
#define WRITE_ATTEMPTS 3

static const struct label_kind sector_label = {RECORD_SECTOR, {LABEL_SIZE_1, LABEL_SIZE}};

struct label {
	uint8_t stream[ETCH_STREAM_SIZE];
	uint32_t number;
	uint64_t first;
	uint64_t tally;
	bool has_secret;
	uint64_t secret_from;
	uint8_t secret[ETCH_LOG_SECRET_SIZE];
};

static uint32_t sector_start(const struct etch_log *log, uint32_t number)
{
	return number % log->storage->sector_count * log->storage->sector_size;
}

static uint32_t sector_end(const struct etch_log *log, uint32_t number)
{
	return sector_start(log, number) + log->storage->sector_size;
}

static uint32_t entries_start(const struct etch_log *log, uint32_t number)
{
	size_t size = number < log->upgraded ? LABEL_SIZE_1 : LABEL_SIZE;

	return sector_start(log, number) + etch_label_span(log->storage, size);
}

static uint32_t sector_room(const struct etch_log *log)
{
	return log->storage->sector_size - etch_label_span(log->storage, LABEL_SIZE);
}

static uint32_t head_room(const struct etch_log *log)
{
	return log->opened == 0 ? 0 : sector_end(log, log->opened - 1) - log->offset;
}

static uint32_t spare_sectors(const struct etch_log *log)
{
	return log->storage->sector_count - (log->opened - log->tail);
}

/* A sector of format 1 takes more entries only while there is nowhere else for them. */
static bool is_due_to_upgrade(const struct etch_log *log)
{
	return !log->has_secret && spare_sectors(log) > 0;
}

static uint32_t usable_head_room(const struct etch_log *log)
{
	return is_due_to_upgrade(log) ? 0 : head_room(log);
}

/* Records keep an index's low 32 bits; a ring never spans half that many. */
static uint64_t index_near(uint64_t near, uint32_t key)
{
	return near + (uint64_t)(int64_t)(int32_t)(key - (uint32_t)near);
}

static int read_label(const struct etch_log *log, struct label *out, uint32_t number)
{
	uint8_t fields[LABEL_SIZE] = {0};
	int format =
		etch_label_read(log->storage, fields, sector_start(log, number), &sector_label);

	if (format < 0) {
		return format;
	}
	memcpy(out->stream, fields, ETCH_STREAM_SIZE);
	out->number = get_le32(&fields[8]);
	out->first = get_le64(&fields[12]);
	out->tally = get_le64(&fields[20]);
	out->has_secret = format > 1;
	out->secret_from = out->has_secret ? get_le64(&fields[28]) : UINT64_MAX;
	memcpy(out->secret, &fields[36], ETCH_LOG_SECRET_SIZE);
	return 0;
}

/* Erasing just before use means that an interrupted erase is always done again. */
static int open_sector(struct etch_log *log)
{
	const struct etch_storage *storage = log->storage;
	uint32_t start = sector_start(log, log->opened);
	uint64_t secret_from = log->secret_from < log->next ? log->secret_from : log->next;
	uint8_t fields[LABEL_SIZE];

	if (spare_sectors(log) == 0) {
		return -ENOSPC;
	}
	memcpy(fields, log->stream, ETCH_STREAM_SIZE);
	put_le32(&fields[8], log->opened);
	put_le64(&fields[12], log->next);
	put_le64(&fields[20], log->tally);
	put_le64(&fields[28], secret_from);
	memcpy(&fields[36], log->secret, ETCH_LOG_SECRET_SIZE);

	/* Should this fail half-way, the label may stand, and nothing may go before it. */
	if (log->opened > 0) {
		log->offset = sector_end(log, log->opened - 1);
	}
	RETURN_IF_ERROR(storage->erase(storage->context, start, storage->sector_size));
	RETURN_IF_ERROR(etch_label_write(storage, start, &sector_label, fields));
	log->secret_from = secret_from;
	log->has_secret = true;
	log->offset = entries_start(log, log->opened++);
	return 0;
}

/* Works out the next index, the tally and the place to write from the newest sector. */
static int scan_head(struct etch_log *log, const struct label *head)
{
	uint32_t offset = entries_start(log, head->number);
	uint32_t limit = sector_end(log, head->number);
	uint64_t next = head->first;
	uint64_t tally = head->tally;
	uint32_t erased = 0;
	uint32_t entries_end = offset;
	int error = etch_record_erased_from(log->storage, &erased, offset, limit);

	/* An entry may end in bytes that look erased, so only its start is bounded by them. */
	while (error == 0 && offset < erased) {
		struct record record;

		error = etch_record_read(log->storage, &record, NULL, 0, offset, limit);
		if (error == -EBADMSG) {
			offset += ETCH_RECORD_ALIGNMENT(log->storage->write_size);
			error = 0;
		} else if (error == 0) {
			uint64_t index = index_near(next, record.key);

			if (index >= next) {
				/* Entries lost to damage are taken to have been counted ones. */
				tally += index - next + (record.type == RECORD_COUNTED_ENTRY);
				next = index + 1;
				log->last = offset;
			}
			offset += etch_record_span(log->storage, record.size);
			entries_end = offset;
		}
	}
	RETURN_IF_ERROR(error);
	if (next >= log->next) {
		log->next = next;
		log->tally = tally;
	}
	log->offset = offset > log->offset ? offset : log->offset;
	log->torn |= offset != entries_end;
	return 0;
}

static void adopt_head(struct etch_log *log, const struct label *head)
{
	uint32_t count = log->storage->sector_count;

	memcpy(log->stream, head->stream, ETCH_STREAM_SIZE);
	memcpy(log->secret, head->secret, ETCH_LOG_SECRET_SIZE);
	log->has_secret = head->has_secret;
	log->secret_from = head->secret_from;
	log->opened = head->number + 1;
	log->tail = log->opened > count ? log->opened - count : 0;
}

int etch_log_mount(struct etch_log *log, const struct etch_storage *storage)
{
	struct label head = {0};
	uint32_t upgraded = UINT32_MAX;

	*log = (struct etch_log){.storage = storage};
	if (!etch_record_fits_geometry(storage)) {
		return -EINVAL;
	}
	for (uint32_t position = 0; position < storage->sector_count; position++) {
		struct label label;
		int error = read_label(log, &label, position);

		if (error == -EBADMSG) {
			continue;
		}
		RETURN_IF_ERROR(error);
		if (log->opened > 0 && memcmp(label.stream, head.stream, ETCH_STREAM_SIZE) != 0) {
			return -EXDEV;
		}
		if (log->opened == 0 || label.first < log->oldest) {
			log->oldest = label.first;
		}
		if (label.has_secret && label.number < upgraded) {
			upgraded = label.number;
		}
		if (label.number >= log->opened) {
			head = label;
			log->opened = label.number + 1;
		}
	}
	if (log->opened == 0) {
		return 0;
	}
	adopt_head(log, &head);
	log->upgraded = head.has_secret ? upgraded : log->opened;
	return scan_head(log, &head);
}

/* Fails unless the place of this sector is blank, or still holds a sector of the lap before. */
static int check_unopened(const struct etch_log *log, uint32_t number)
{
	uint32_t start = sector_start(log, number);
	uint32_t erased;
	struct label label;
	int error = read_label(log, &label, number);

	if (error == 0) {
		return label.number < number ? 0 : -EBADMSG;
	}
	RETURN_IF_ERROR(error == -EBADMSG ? 0 : error);
	RETURN_IF_ERROR(etch_record_erased_from(log->storage, &erased, start,
						start + ETCH_RECORD_HEADER_SIZE));
	return erased == start ? 0 : -EBADMSG;
}

int etch_log_remount(struct etch_log *log, const struct etch_storage *storage)
{
	struct etch_log_cursor upgrade = {0};
	struct label head;

	*log = (struct etch_log){.storage = storage};
	RETURN_IF_ERROR(etch_record_fits_geometry(storage) ? read_label(log, &head, 0) : -EINVAL);

	/* Numbers rise by one from the first place to the newest sector, and then stop. */
	for (uint32_t end = head.number + storage->sector_count; end - head.number > 1;) {
		uint32_t middle = head.number + (end - head.number) / 2;
		struct label label;

		if (read_label(log, &label, middle) == 0 && label.number == middle) {
			head = label;
		} else {
			end = middle;
		}
	}
	/* A sector that lost its labels would have ended the search early. */
	RETURN_IF_ERROR(check_unopened(log, head.number + 1));
	RETURN_IF_ERROR(check_unopened(log, head.number + 2));
	if (!head.has_secret) {
		return -ENOTSUP;
	}
	adopt_head(log, &head);
	RETURN_IF_ERROR(head.secret_from > 0 ? etch_log_seek(log, &upgrade, head.secret_from) : 0);
	log->upgraded = upgrade.sector;
	return scan_head(log, &head);
}

struct etch_log_cursor etch_log_last(const struct etch_log *log)
{
	return (struct etch_log_cursor){log->next - 1, log->opened - 1, log->last};
}

void etch_log_skip_to(struct etch_log *log, uint64_t index)
{
	if (index > log->next) {
		log->tally += index - log->next;
		log->next = index;
	}
}

static int rescan(struct etch_log *log)
{
	struct label head;
	int error = read_label(log, &head, log->opened - 1);

	if (error == 0) {
		error = scan_head(log, &head);
	} else if (error == -EBADMSG) {
		log->offset = sector_end(log, log->opened - 1);
		error = 0;
	}
	log->needs_rescan = error != 0;
	return error;
}

int etch_log_append(struct etch_log *log, const uint8_t *entry, size_t size, bool counted)
{
	if (size > ETCH_LOG_ENTRY_MAX) {
		return -EMSGSIZE;
	}
	RETURN_IF_ERROR(log->needs_rescan ? rescan(log) : 0);

	if (is_due_to_upgrade(log)) {
		RETURN_IF_ERROR(open_sector(log));
	}

	int error = 0;
	uint32_t span = etch_record_span(log->storage, size);
	struct record record = {counted ? RECORD_COUNTED_ENTRY : RECORD_ENTRY, (uint32_t)log->next,
				(uint16_t)size};

	/* A failed write leaves its place spoilt, so the next attempt goes after it. */
	for (int attempt = 0; attempt < WRITE_ATTEMPTS; attempt++) {
		/* A new sector's label would disown an attempt that did land. */
		if (span > head_room(log) && attempt > 0) {
			break;
		}
		RETURN_IF_ERROR(span > head_room(log) ? open_sector(log) : 0);
		error = etch_record_write(log->storage, log->offset, &record, entry);
		log->offset += span;
		if (error == 0) {
			log->next++;
			log->tally += counted;
			return 0;
		}
	}
	log->needs_rescan = true;
	return error;
}

int etch_log_seek(const struct etch_log *log, struct etch_log_cursor *cursor, uint64_t index)
{
	uint32_t low = log->tail;
	uint32_t high = log->opened;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;
		uint32_t probe = middle;
		struct label label;
		int error = read_label(log, &label, probe);

		/* A sector that has lost both labels says nothing; ask the next. */
		while (error == -EBADMSG && ++probe < high) {
			error = read_label(log, &label, probe);
		}
		if (error == 0 && label.first <= index) {
			low = probe;
		} else if (error == 0 || error == -EBADMSG) {
			high = middle;
		} else {
			return error;
		}
	}
	*cursor = (struct etch_log_cursor){index, low, entries_start(log, low)};
	return 0;
}

int etch_log_read(const struct etch_log *log, struct etch_log_cursor *cursor, uint8_t *out,
		  size_t capacity, uint64_t index)
{
	bool in_order =
		cursor->offset != 0 && cursor->sector >= log->tail && cursor->index == index;
	int error = in_order ? 0 : etch_log_seek(log, cursor, index);

	while (error == 0 && index < log->next && cursor->sector < log->opened) {
		bool at_head = cursor->sector == log->opened - 1;
		struct record record;

		error = etch_record_find(log->storage, &record, out, capacity, &cursor->offset,
					 at_head ? log->offset : sector_end(log, cursor->sector));
		if (error == -ENOENT && !at_head) {
			cursor->offset = entries_start(log, ++cursor->sector);
			error = 0;
			continue;
		}
		if (error != 0 || index_near(index, record.key) > index) {
			break;
		}
		cursor->offset += etch_record_span(log->storage, record.size);
		if (index_near(index, record.key) == index) {
			cursor->index = index + 1;
			return record.size <= capacity ? record.size : -EMSGSIZE;
		}
	}
	if (error != 0 && error != -ENOENT) {
		return error;
	}
	cursor->index = index + 1;
	return -EBADMSG;
}

int etch_log_release(struct etch_log *log, uint64_t index)
{
	struct etch_log_cursor cursor;

	RETURN_IF_ERROR(etch_log_seek(log, &cursor, index));
	log->tail = cursor.sector;
	return 0;
}

uint32_t etch_log_room(const struct etch_log *log, size_t size)
{
	uint32_t span = etch_record_span(log->storage, size);

	return usable_head_room(log) / span + spare_sectors(log) * (sector_room(log) / span);
}

uint32_t etch_log_free_bytes(const struct etch_log *log)
{
	return usable_head_room(log) + spare_sectors(log) * sector_room(log);
}

bool etch_log_half_full_after(const struct etch_log *log, const struct etch_log_cursor *cursor)
{
	return log->opened > cursor->sector + log->storage->sector_count / 2;
}
