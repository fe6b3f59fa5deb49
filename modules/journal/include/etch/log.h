/* A queue of numbered entries in a ring of flash sectors, safe at any power cut. */
#ifndef ETCH_LOG_H
#define ETCH_LOG_H

#include <etch/storage.h>
#include <etch/types.h>

#include <stdbool.h>

#define ETCH_LOG_ENTRY_MAX   768
#define ETCH_LOG_SECRET_SIZE 16

struct etch_log {
	const struct etch_storage *storage;
	uint8_t stream[ETCH_STREAM_SIZE];
	/** Kept in each sector's label, so it is durable before any entry from secret_from up. */
	uint8_t secret[ETCH_LOG_SECRET_SIZE];
	/** Entries below this index were written in format 1. UINT64_MAX while the newest is. */
	uint64_t secret_from;
	bool has_secret; /**< If not, at mount, the caller may set one. */
	uint64_t next;   /**< The next entry's index. */
	uint64_t oldest; /**< At mount, the lowest index that the ring still held. */
	uint64_t tally;  /**< How many entries were ever appended as counted. */
	/* Sectors are numbered as they are opened; number n lies at n % sector_count. */
	uint32_t opened;
	uint32_t tail;     /* The oldest that holds an entry not yet released. */
	uint32_t upgraded; /* Sectors below this number may be of format 1. */
	uint32_t offset;
	uint32_t last;     /* At mount, where the newest sector's last entry lay, or 0. */
	bool torn;         /**< At mount, the log ended in something other than a whole entry. */
	bool needs_rescan; /* A failed write may have landed. */
};

/** Makes reading in order cheap. Zero it before its first use. */
struct etch_log_cursor {
	uint64_t index; /* No entry from this one up lies before the offset. */
	uint32_t sector;
	uint32_t offset; /* 0: nowhere yet. */
};

/*
 * All of these may also return the storage's errors.
 */

/**
 * Finds the end of the log, and writes nothing. If @c opened is then 0, the storage is blank and
 * the caller sets @c stream.
 *
 * @retval -EINVAL  The storage's geometry will not do.
 * @retval -ENOTSUP The log is of a later format.
 * @retval -EXDEV   The storage holds something else, or was resized or moved.
 */
int etch_log_mount(struct etch_log *log, const struct etch_storage *storage);

/**
 * Mounts a log that etch_log_mount() has accepted before, from a few of its labels. It leaves
 * @c oldest unknown. After any error, use etch_log_mount().
 */
int etch_log_remount(struct etch_log *log, const struct etch_storage *storage);

/** For reading the last entry, straight after a mount. */
struct etch_log_cursor etch_log_last(const struct etch_log *log);

/** Keeps indices below @p index from being used again, though their entries are lost. */
void etch_log_skip_to(struct etch_log *log, uint64_t index);

/**
 * The entry is durable on success. After a storage error it may be too.
 *
 * @retval -ENOSPC   The log is full.
 * @retval -EMSGSIZE The entry is over ETCH_LOG_ENTRY_MAX.
 */
int etch_log_append(struct etch_log *log, const uint8_t *entry, size_t size, bool counted);

/**
 * @return The entry's size, -EBADMSG if it is damaged or gone, or -EMSGSIZE if it does not fit.
 */
int etch_log_read(const struct etch_log *log, struct etch_log_cursor *cursor, uint8_t *out,
		  size_t capacity, uint64_t index);

/** Puts the cursor at the start of the sector that holds @p index. */
int etch_log_seek(const struct etch_log *log, struct etch_log_cursor *cursor, uint64_t index);

/** Lets entries below @p index be erased. The caller remembers it, and repeats it at mount. */
int etch_log_release(struct etch_log *log, uint64_t index);

/** How many more entries of @p size bytes fit. */
uint32_t etch_log_room(const struct etch_log *log, size_t size);
uint32_t etch_log_free_bytes(const struct etch_log *log);

/** Whether the entries after the cursor take about half of the ring, or more. */
bool etch_log_half_full_after(const struct etch_log *log, const struct etch_log_cursor *cursor);

#endif
