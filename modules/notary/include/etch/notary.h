/*
 * The portable device: readings in, messages for the relay out. It has no heap, no globals and
 * no I/O of its own, and serves one thread at a time.
 */
#ifndef ETCH_NOTARY_H
#define ETCH_NOTARY_H

#include <etch/hash.h>
#include <etch/leaf.h>
#include <etch/outbox.h>
#include <etch/salt.h>

#define ETCH_FIRMWARE_VERSION_MAX 32

/** 1 January 2025. A clock that shows less was never set, and only counts. */
#define ETCH_CALENDAR_MIN_MS 1735689600000ULL

/** What boot and clock leaves say of the running image. Either may be NULL. */
struct etch_firmware {
	const char *version; /**< UTF-8. It is cut to ETCH_FIRMWARE_VERSION_MAX bytes. */
	const uint8_t *hash; /**< 32 bytes. */
};

struct etch_notary_config {
	const struct etch_signer *signer;
	const struct etch_hasher *hasher;
	const struct etch_clock *clock;
	const struct etch_entropy *entropy;
	/** The log of leaves: at least 2 sectors. */
	const struct etch_storage *readings;
	/** Signed transactions: two banks, each of at least ETCH_PENDING_BANK_SIZE(). */
	const struct etch_storage *pending;
	/** The log of other transactions: at least 2 sectors, or NULL to do without them. */
	const struct etch_storage *calls;
	/** One for each batch or call that may be signed and not yet final. */
	struct etch_slot *slots;
	uint16_t slot_count;
	uint16_t batch_size;
	uint32_t batch_age_ms;
	/** How many nonces may be signed and not yet included. */
	uint8_t window;
	etch_event_handler on_event;
	void *event_context;
	struct etch_firmware firmware;
};

/* What is known of the leaves that no batch has taken yet. */
struct etch_open_batch {
	uint64_t first;
	uint32_t notes;  /* How many boot and clock leaves it starts with. */
	uint32_t clocks; /* How many clock leaves it starts with. */
	bool is_aging;   /* Another kind of leaf follows the notes. */
	uint64_t aged_at_ms;
};

/* The device's time of day, and the block that its clock leaves name. */
struct etch_wall_clock {
	bool is_set;
	bool is_unnoted;    /* A clock leaf must come before the next reading. */
	bool is_waking;     /* Whether the boot goes on depends on the application's clock. */
	bool has_block;     /* The relay has named one since RAM was last lost. */
	uint8_t rtc_source; /* 0 until the application gives the time. */
	uint64_t offset_ms; /* Unix time, less time since boot. */
	uint64_t slept_ms;  /* Time since boot, less running time. */
	uint64_t rtc_at_boot_ms;
	uint64_t last_ms; /* The last time since boot that the journal showed when it was opened. */
	uint64_t contact_due_ms; /* From this running time, even an idle device asks the relay. */
	uint64_t block_number;
	uint8_t block_hash[32];
	/* When the relay was last asked or heard, and one past the batch that it was asked for. */
	uint64_t asked_at_ms;
	uint64_t asked_for;
};

/** Its members are private. */
struct etch_notary {
	struct etch_account account;
#ifndef CONFIG_ETCH_NO_CALLS
	struct etch_outbox outbox;
#endif
	struct etch_log log;
	const struct etch_hasher *hasher;
	uint16_t batch_size;
	uint32_t batch_age_ms;
	struct etch_firmware firmware;

	struct etch_log_cursor seal_cursor;
	struct etch_log_cursor upload_cursor;
	struct etch_open_batch open;
	uint64_t due_below;   /* Readings below this index wait no longer. */
	uint64_t flush_below; /* Nor does any leaf below this one, not even a clock leaf alone. */
	bool is_flushing;     /* The flush is to take in the clock leaf that was asked for. */
	uint8_t calldata[4 + ETCH_COMMITMENT_SIZE];
	uint8_t leaf[1 + ETCH_LEAF_MAX + ETCH_SALT_SIZE]; /* The first byte is the tree's prefix. */

	bool stream_ended;
	bool boot_noted;
	bool lacks_clock_leaf; /* Leaves on their way to the chain have none after them. */
	struct etch_wall_clock clock;

	struct etch_refusals refusals;
	uint64_t refusal_saves_ms; /* When the allowance for saving them is whole once more. */
};

/**
 * Opens the journal, and starts a stream if it is blank. The signer need not be provisioned.
 * What @p config points to must outlive the notary, which must not move.
 *
 * @retval -EINVAL  A setting, or a storage's geometry, is out of range.
 * @retval -ENOSPC  The pending storage is too small for this many slots.
 * @retval -E2BIG   The journal holds pending transactions in more slots than this.
 * @retval -EXDEV   The storage was resized or moved, or its parts are from different streams.
 * @retval -ENOTSUP The journal is of a later format.
 */
int etch_notary_open(struct etch_notary *notary, const struct etch_notary_config *config);

/** Opens it after deep sleep. If the next time given shows the clock was kept, the boot goes on. */
int etch_notary_resume(struct etch_notary *notary, const struct etch_notary_config *config);

/** Gives the time by the application's clock, as etch.h describes for etch_set_time(). */
int etch_notary_set_time(struct etch_notary *notary, uint64_t time_ms,
			 enum etch_time_source source);

/** Does the work that is due and needs no link, and makes the next wake cheap. */
int etch_notary_suspend(struct etch_notary *notary);

/** Makes the key and sets its first policy. etch.h lists the errors, for etch_provision(). */
int etch_notary_provision(struct etch_notary *notary, const uint8_t *policy, size_t size);

/** NULL until provisioned. */
const struct etch_identity *etch_notary_identity(const struct etch_notary *notary);

/**
 * The reading is in flash on success. After a power cut or a storage error, @c recorded in the
 * status tells whether it landed. @p index may be NULL. etch.h lists the errors, for etch_record().
 */
int etch_notary_record(struct etch_notary *notary, uint64_t *index, const void *reading,
		       size_t size);

/**
 * Records the size and SHA-256 digest of data that is kept elsewhere, with a label of up to
 * ETCH_LABEL_MAX bytes. Fails as etch_notary_record() or the data's reader does.
 */
int etch_notary_record_data(struct etch_notary *notary, uint64_t *index,
			    const struct etch_data *data, const char *label);

/** Journals a transaction, or fails with one of the errors that etch.h lists for etch_send(). */
int etch_notary_send(struct etch_notary *notary, uint64_t *id, const struct etch_call *call);

/** How the call with this id ended. etch.h lists the errors, for etch_outcome(). */
int etch_notary_outcome(struct etch_notary *notary, enum etch_outcome *out, uint64_t id);

/**
 * Makes all that is recorded due now, whatever the batch's size and age. The batch ends in a fresh
 * clock leaf if the relay gives one. With nothing new recorded, it writes and sends nothing.
 */
void etch_notary_flush(struct etch_notary *notary);

void etch_notary_status(const struct etch_notary *notary, struct etch_status *out);

/* The rest is for the port. */

/** Whether there is a reason to bring the link up now. */
bool etch_notary_needs_link(struct etch_notary *notary);

void etch_notary_set_link(struct etch_notary *notary, bool up);

/** Takes a message from the relay, and ignores a bad one. It may sign once. */
void etch_notary_receive(struct etch_notary *notary, const uint8_t *message, size_t size);

/**
 * Does the next piece of work, with at most one signature. Call it after any other call.
 *
 * @return The size of a message to publish: then call again. Or 0: then call again when the
 *         clock reaches @p wake_ms, which is ETCH_NEVER for an idle device. With an aggregator,
 *         batches are signed here while the link is down too.
 */
size_t etch_notary_step(struct etch_notary *notary, uint8_t message[ETCH_MESSAGE_MAX],
			uint64_t *wake_ms);

#endif
