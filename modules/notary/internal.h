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

/* commit_tx.c */
extern const struct etch_tx_ops etch_commit_tx;

/* batch.c */
extern const struct etch_queue_ops etch_batch_queue;
extern const struct etch_commitment_ops etch_batch_commitments;

/* leaves.c */

/* Reads into notary->leaf, from its second byte, a damaged leaf's stand-in if need be. */
int etch_leaves_read(struct etch_notary *notary, struct etch_log_cursor *cursor, uint64_t index);

/* The time since boot at which the leaf just read was written, if that was in this boot. */
uint64_t etch_leaves_written_ms(const struct etch_notary *notary);

/* Appends any boot, refused or clock leaf that is due. */
int etch_leaves_append_notes(struct etch_notary *notary);

/* Appends those, and then this leaf. */
int etch_leaves_append(struct etch_notary *notary, uint64_t *index, enum etch_leaf_kind kind,
		       const uint8_t *payload, size_t size);

/* refusals.c */

/* Takes up the count that an earlier boot left, unless a leaf has reported it. */
int etch_refusals_restore(struct etch_notary *notary);
void etch_refusals_add(struct etch_notary *notary);

/* clock.c */

/* Asks the relay for its clock if a batch is about to close. Returns whether any poll should. */
bool etch_clock_step(struct etch_notary *notary);
void etch_clock_request(struct etch_notary *notary);
void etch_clock_receive(struct etch_notary *notary, const struct etch_relay_time *time);

#endif
