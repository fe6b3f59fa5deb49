/* The pending table in flash: each job that is signed and not final, and the checkpoint. */
#ifndef ETCH_PENDING_H
#define ETCH_PENDING_H

#include <etch/event.h>
#include <etch/log.h>
#include <etch/table.h>
#include <etch/tx.h>

/** The least size of each of the two banks that hold @p slots transactions. */
#define ETCH_PENDING_BANK_SIZE(slots, write_size) ETCH_TABLE_BANK_SIZE((slots) + 2, write_size)

#define ETCH_JOB_NOTE_SIZE 53

enum etch_queue_id {
	ETCH_QUEUE_BATCHES,
	ETCH_QUEUE_CALLS,
	ETCH_QUEUE_COUNT,
};

/** The entries of one queue's log that one signature stands for. */
struct etch_job {
	enum etch_queue_id queue;
	uint64_t first;
	uint16_t count;
	uint16_t readings;
	uint8_t note[ETCH_JOB_NOTE_SIZE]; /**< The queue's own. */
};

/** Both fee caps are below 2^128. */
struct etch_price {
	uint64_t gas_limit;
	struct etch_u256 tip;
	struct etch_u256 fee;
};

struct etch_signed_job {
	struct etch_job job;
	enum etch_tx_type type;
	uint64_t nonce; /**< ETCH_NO_NONCE for a commitment, which has no type or price either. */
	struct etch_price price;
	struct etch_signature signature;
	uint32_t policy_version; /**< Of a commitment: the policy that it was signed under. */
};

/** What RAM holds of a signed job. Its members are private. */
struct etch_slot {
	uint64_t nonce;
	uint64_t first;
	uint32_t place; /* 0: the slot is free. */
	uint16_t count;
	uint16_t readings;
	uint8_t queue;
	uint8_t flags; /* The account's, and lost at a restart. */
};

#define ETCH_OUTCOME_RUNS 32

/** How far the stream, the calls and the nonces are final. */
struct etch_checkpoint {
	uint8_t stream[ETCH_STREAM_SIZE];
	uint64_t nonce;
	uint64_t freed[ETCH_QUEUE_COUNT];
	uint64_t readings;
	uint8_t address[ETCH_ADDRESS_SIZE]; /**< Whose nonces these are. Zeros before provisioning.
					     */
	bool key_is_older; /**< The signer had a key already when the stream began. */
	/** How the freed calls ended, newest first, two bytes a run. outcomes.c has the format. */
	uint8_t outcomes[2 * ETCH_OUTCOME_RUNS];
};

/** Readings that met a full journal, and that no leaf has reported yet. */
struct etch_refusals {
	uint32_t count;
	bool is_lower_bound;
	uint64_t index; /**< The journal's next index at the time. */
};

/** How the application's clock relates to the present boot. All zeros if it gave none. */
struct etch_saved_clock {
	uint64_t rtc_at_boot_ms;
	uint64_t offset_ms;     /**< Unix time, less time since boot. */
	uint64_t since_boot_ms; /**< When this was saved. */
	uint64_t index;         /**< The journal's next index then. */
	uint32_t firmware;      /**< A checksum of its version and hash. */
	uint8_t source;
	bool is_set;
	bool boot_noted;
};

struct etch_pending {
	struct etch_table table;
	struct etch_slot *slots;
	uint16_t slot_count;
	uint16_t used;      /* How many slots are. */
	bool is_summarised; /* The table ends in a summary. */
	bool has_checkpoint;
	bool needs_reload; /* A write failed, so RAM may differ from flash. */
	struct etch_checkpoint checkpoint;
	struct etch_refusals refusals;
	struct etch_saved_clock clock;
	/*
	 * The lowest nonce, and each queue's lowest entry, that is neither final nor in a slot.
	 * They are derived, never stored, so that a slot lost to damage is signed again.
	 */
	uint64_t next_nonce;
	uint64_t unsigned_from[ETCH_QUEUE_COUNT];
};

#define ETCH_FOR_EACH_SLOT(pending, slot)                                                          \
	for (struct etch_slot * (slot) = etch_pending_next(pending, NULL); (slot) != NULL;         \
	     (slot) = etch_pending_next(pending, slot))

/**
 * Fails as etch_table_mount() does, or with:
 *
 * @retval -ENOSPC A bank is too small for this many slots.
 * @retval -E2BIG  Flash holds a pending transaction in a slot past the last.
 */
int etch_pending_open(struct etch_pending *pending, const struct etch_storage *storage,
		      struct etch_slot *slots, uint16_t slot_count);

/**
 * Reads only the summary that etch_pending_summarise() left, and fails if another row followed it.
 * That gives no slots, and not all of the checkpoint: open the table before any other use.
 */
int etch_pending_resume(struct etch_pending *pending, const struct etch_storage *storage,
			struct etch_slot *slots, uint16_t slot_count);

/** Writes nothing if nothing has changed since the last summary. */
int etch_pending_summarise(struct etch_pending *pending);

/** Reads flash again if a write failed. Nothing may be signed or sent until this succeeds. */
int etch_pending_recover(struct etch_pending *pending);

/** The next slot in use, from NULL. */
struct etch_slot *etch_pending_next(const struct etch_pending *pending, struct etch_slot *slot);
struct etch_slot *etch_pending_free_slot(const struct etch_pending *pending);
struct etch_slot *etch_pending_at_nonce(const struct etch_pending *pending, uint64_t nonce);

/** Whether the slot's entries are all final. If so, it is in use only to fill its nonce. */
bool etch_pending_is_final(const struct etch_pending *pending, const struct etch_slot *slot);

/** Whether the slot holds its queue's oldest entry. */
bool etch_pending_is_oldest(const struct etch_pending *pending, const struct etch_slot *slot);

int etch_pending_load(struct etch_pending *pending, struct etch_signed_job *out,
		      const struct etch_slot *slot);

/** Durable on success. Clears the slot's flags. */
int etch_pending_store(struct etch_pending *pending, struct etch_slot *slot,
		       const struct etch_signed_job *signed_job);

/** Durable on success. Frees the slots whose entries are all final. */
int etch_pending_checkpoint(struct etch_pending *pending, const struct etch_checkpoint *checkpoint);

/** Durable on success. */
int etch_pending_store_refusals(struct etch_pending *pending, const struct etch_refusals *refusals);

/** Durable on success. */
int etch_pending_store_clock(struct etch_pending *pending, const struct etch_saved_clock *clock);

/** Durable on success. Forgets every signed job. */
int etch_pending_restart(struct etch_pending *pending, const struct etch_checkpoint *checkpoint);

/** In RAM only, until the next checkpoint: a relay cannot wear the flash out with nonces. */
void etch_pending_set_final_nonce(struct etch_pending *pending, uint64_t nonce);

#endif
