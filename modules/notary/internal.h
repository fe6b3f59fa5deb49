/* What the notary's files share. */
#ifndef ETCH_NOTARY_INTERNAL_H
#define ETCH_NOTARY_INTERNAL_H

#include <etch/error.h>
#include <etch/notary.h>

#include <errno.h>
#include <string.h>

/* A job's note: the root, the hash that made it, and the contract that it was signed for. */
#define NOTE_ROOT     0
#define NOTE_HASH     ETCH_HASH_SIZE
#define NOTE_CONTRACT (NOTE_HASH + 1)

/* Set in the byte at NOTE_HASH. */
#define NOTE_SALTED 0x80

/* A crystal drifts a few seconds in a day. */
#define CLOCK_LIFE_MS (24 * 3600 * 1000ULL)

/* commit_tx.c */
extern const struct etch_tx_ops etch_commit_tx;

/* batch.c */
extern const struct etch_queue_ops etch_batch_queue;
extern const struct etch_commitment_ops etch_batch_commitments;

/* leaves.c */

/* Reads into notary->leaf, from its second byte, a damaged leaf's stand-in if need be. */
int etch_leaves_read(struct etch_notary *notary, struct etch_log_cursor *cursor, uint64_t index);

/* How long ago the leaf just read was written, or 0 if the clock cannot tell. */
uint64_t etch_leaves_age_ms(const struct etch_notary *notary);

/* Appends any boot, refused or clock leaf that is due. */
int etch_leaves_append_notes(struct etch_notary *notary);

/* Appends those, and then this leaf. */
int etch_leaves_append(struct etch_notary *notary, uint64_t *index, enum etch_leaf_kind kind,
		       const uint8_t *payload, size_t size);

/* refusals.c */

/* Takes up the count that an earlier boot left, unless a leaf has reported it. */
int etch_refusals_restore(struct etch_notary *notary, const uint8_t *last_leaf);
void etch_refusals_add(struct etch_notary *notary);

/* wall_clock.c */

/* @p last_leaf is NULL if the journal is empty. */
void etch_wall_clock_open(struct etch_notary *notary, const uint8_t *last_leaf);
/* Whether the saved clock is of this firmware, and no write was torn since. */
bool etch_wall_clock_is_continuous(const struct etch_notary *notary);
/* If the application has not given the time by now, this start counts as a boot. */
void etch_wall_clock_end_wake(struct etch_notary *notary);
/* Writes only if something has changed. Call it before any leaf that depends on the change. */
void etch_wall_clock_save(struct etch_notary *notary);
/* It goes on through deep sleep. */
uint64_t etch_wall_clock_since_boot(const struct etch_notary *notary);
/* Follows the relay's time, unless the clock agrees with it. */
void etch_wall_clock_correct(struct etch_notary *notary, uint64_t unix_ms);
uint8_t etch_wall_clock_source(const struct etch_wall_clock *clock);
/* Fills in the device's own side of a signed time. */
void etch_wall_clock_witness(const struct etch_notary *notary, struct etch_signed_time *time);

/* clock.c */

/* Asks the relay for its clock if a batch is about to close. Returns whether any poll should. */
bool etch_clock_step(struct etch_notary *notary);
void etch_clock_request(struct etch_notary *notary);
void etch_clock_receive(struct etch_notary *notary, const struct etch_relay_time *time);

#endif
