/* What an account tells its application. */
#ifndef ETCH_EVENT_H
#define ETCH_EVENT_H

#include <etch/rlp.h>

/** The nonce of a batch that is signed for an aggregator, and so has no transaction. */
#define ETCH_NO_NONCE UINT64_MAX

/** From SYNCING to RETIRED, the values are those of a poll. */
enum etch_state {
	ETCH_STATE_OFFLINE = 0,
	ETCH_STATE_SYNCING = 1,
	ETCH_STATE_READY = 2,
	ETCH_STATE_NO_FUNDS = 3,
	ETCH_STATE_OVER_CEILING = 4,
	ETCH_STATE_OVER_BUDGET = 5,
	ETCH_STATE_REFUSED = 6,
	ETCH_STATE_FAULT = 7,
	ETCH_STATE_RETIRED = 8,
	ETCH_STATE_UNPROVISIONED = 9,
};

enum etch_outcome {
	ETCH_OUTCOME_SUCCEEDED = 1,
	ETCH_OUTCOME_REVERTED = 2,
	ETCH_OUTCOME_NONCE_TAKEN = 3,
	ETCH_OUTCOME_UNSIGNED = 4, /**< The policy forbade it, at the time and fee of signing. */
};

enum etch_event_type {
	ETCH_EVENT_STATE,    /**< The state changed. */
	ETCH_EVENT_SIGNED,   /**< A batch or a call is signed and in flash. */
	ETCH_EVENT_STORED,   /**< The relay holds it. */
	ETCH_EVENT_INCLUDED, /**< Its nonce is used in a block that may yet be reorganised away. */
	ETCH_EVENT_FINAL,    /**< A batch is final and its space is free. */
	ETCH_EVENT_OUTCOME,  /**< A call has ended, or a batch has lost its nonce and will move. */
	ETCH_EVENT_REFUSED,  /**< The relay refused something. */
	ETCH_EVENT_DAMAGED,  /**< A leaf failed its checksum, or a call was cut short or damaged. */
	ETCH_EVENT_POLICY,   /**< The owner's update is in force. */
};

/** Events are advice: after a restart some come again. Pointers last for the callback. */
struct etch_event {
	enum etch_event_type type;
	enum etch_state state;     /**< STATE */
	enum etch_outcome outcome; /**< OUTCOME */
	bool is_call;              /**< About a call, whose id is @c first, rather than a batch. */
	uint64_t nonce;
	uint64_t first; /**< The batch's first index, or the damaged leaf's. */
	uint32_t count;
	const uint8_t *tx_hash; /**< SIGNED and OUTCOME: 32 bytes. With no nonce, the root. */
	int reason;            /**< REFUSED: the protocol's reason. STATE, on a fault: the errno. */
	struct etch_span text; /**< REFUSED: the relay's words, not NUL-terminated. */
};

/** Must not call back into the account. */
typedef void (*etch_event_handler)(void *context, const struct etch_event *event);

const char *etch_state_name(enum etch_state state);

#endif
