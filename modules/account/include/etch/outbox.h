/* The queue of calls: any transaction other than a commit, journalled until it has an outcome. */
#ifndef ETCH_OUTBOX_H
#define ETCH_OUTBOX_H

#include <etch/account.h>

/** The most bytes of access list and authorisations, together. */
#define ETCH_CALL_LISTS_MAX 512
/** Leaves room, within a transaction's limit, for every other field. */
#define ETCH_CALL_DATA_MAX  (ETCH_TX_SIZE_MAX - 1024)

#define ETCH_OUTBOX_PIECE_SIZE 256

struct etch_call {
	enum etch_tx_type type;
	bool type_set; /**< If not, the relay's hint, or the least type that can carry the lists. */
	bool deploys;
	uint8_t to[ETCH_ADDRESS_SIZE];
	struct etch_u256 value;
	uint64_t gas_limit; /**< 0: the relay's estimate. */
	struct etch_data data;
	struct etch_span access_list;
	struct etch_span authorizations;
};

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

/** Gives the queue for the account's configuration. Fails as etch_log_mount() does. */
int etch_outbox_open(struct etch_outbox *outbox, struct etch_queue *queue,
		     const struct etch_storage *storage, const struct etch_account *account);

/** As etch_notary_send(). */
int etch_outbox_add(struct etch_outbox *outbox, uint64_t *id, const struct etch_call *call);

#endif
