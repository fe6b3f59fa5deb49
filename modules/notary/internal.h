/* What the notary's files share. */
#ifndef ETCH_NOTARY_INTERNAL_H
#define ETCH_NOTARY_INTERNAL_H

#include <etch/error.h>
#include <etch/notary.h>

#include <errno.h>
#include <string.h>

#define COMMITMENT_SIZE 64

/* A job's note: the root, the hash that made it, and the contract that it was signed for. */
#define NOTE_ROOT     0
#define NOTE_HASH     ETCH_HASH_SIZE
#define NOTE_CONTRACT (NOTE_HASH + 1)

/* commit_tx.c */
extern const struct etch_tx_ops etch_commit_tx;

/* batch.c */
extern const struct etch_queue_ops etch_batch_queue;

/* Writes a sealed batch's header, and then its root. */
void etch_batch_commitment(const struct etch_notary *notary, uint8_t out[COMMITMENT_SIZE],
			   const struct etch_job *job);

/* Writes a list of as many of a batch's leaves as fit, and advances @p position past them. */
int etch_batch_put_leaves(struct etch_notary *notary, struct etch_rlp_writer *message,
			  uint32_t *position, const struct etch_job *job);

/* leaves.c */

/* Reads into notary->leaf, from its second byte, a damaged leaf's stand-in if need be. */
int etch_leaves_read(struct etch_notary *notary, struct etch_log_cursor *cursor, uint64_t index);

/* The time since boot at which the leaf just read was written, if that was in this boot. */
uint64_t etch_leaves_written_ms(const struct etch_notary *notary);

/* Appends any boot, clock or refused leaf that is due, and then this leaf. */
int etch_leaves_append(struct etch_notary *notary, uint64_t *index, enum etch_leaf_kind kind,
		       const uint8_t *payload, size_t size);

void etch_leaves_set_clock(struct etch_notary *notary, const struct etch_relay_time *time);

#endif
