/* What the notary's files share. */
#ifndef ETCH_NOTARY_INTERNAL_H
#define ETCH_NOTARY_INTERNAL_H

#include <etch/notary.h>

/* batch.c */
extern const struct etch_queue_ops etch_batch_queue;

/* leaves.c */

/* Reads into notary->leaf, from its second byte, a damaged leaf's stand-in if need be. */
int etch_leaves_read(struct etch_notary *notary, struct etch_log_cursor *cursor, uint64_t index);

/* The time since boot at which the leaf just read was written, if that was in this boot. */
uint64_t etch_leaves_written_ms(const struct etch_notary *notary);

/* Appends what the log is owed, and then this leaf. */
int etch_leaves_append(struct etch_notary *notary, uint64_t *index, enum etch_leaf_kind kind,
		       const uint8_t *payload, size_t size);

void etch_leaves_set_clock(struct etch_notary *notary, const struct etch_clock_news *news);

#endif
