/* The queue of calls: any transaction other than a commit, journalled until it has an outcome. */
#ifndef ETCH_OUTBOX_H
#define ETCH_OUTBOX_H

#include <etch/account.h>

#define ETCH_OUTBOX_PIECE_SIZE 256

/** Its members are private. */
struct etch_outbox {
	struct etch_log log;
	struct etch_log_cursor cursor;
	const struct etch_account *account;
	/* The call in hand, which points into its descriptor. */
	struct etch_call call;
	uint64_t call_end; /* One past its id; 0 if there is none. */
	uint8_t descriptor[80 + ETCH_CALL_LISTS_MAX];
	uint64_t piece_end; /* Likewise for the piece in hand. */
	uint8_t piece[1 + ETCH_OUTBOX_PIECE_SIZE];
	uint8_t tx_hash[32];
	uint8_t hashed_r[32]; /* Of the signature that the hash is for. */
};

/** Gives the queue for the account's configuration. The account mounts its log. */
void etch_outbox_open(struct etch_outbox *outbox, struct etch_queue *queue,
		      const struct etch_storage *storage, const struct etch_account *account);

/** Journals a call that the policy allows, and gives its id unless @p id is NULL. */
int etch_outbox_add(struct etch_outbox *outbox, uint64_t *id, const struct etch_call *call);

#endif
