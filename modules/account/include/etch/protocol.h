/* The messages of docs/reviewers/protocol.md. */
#ifndef ETCH_PROTOCOL_H
#define ETCH_PROTOCOL_H

#include <etch/event.h>
#include <etch/pending.h>

#define ETCH_MESSAGE_MAX  1024
#define ETCH_OUTCOMES_MAX 8
#define ETCH_BATCH_MAX    4096

/** Times in milliseconds are below this, which leaves room in a leaf's six bytes. */
#define ETCH_TIME_LIMIT_MS (1ULL << 47)

/* The longest prefix of a list or string within a message. */
#define ETCH_PREFIX_MAX 3

enum etch_message_type {
	ETCH_MESSAGE_POLL = 1,
	ETCH_MESSAGE_COMMIT = 2,
	ETCH_MESSAGE_LEAVES = 3,
	ETCH_MESSAGE_CALL = 4,
	ETCH_MESSAGE_SIGNED = 6,
	ETCH_MESSAGE_QUERY = 7,
	ETCH_MESSAGE_PROGRESS = 16,
	ETCH_MESSAGE_FINAL = 17,
	ETCH_MESSAGE_RESIGN = 18,
	ETCH_MESSAGE_REFUSED = 19,
	ETCH_MESSAGE_CLOCK = 20,
	ETCH_MESSAGE_POLICY = 21,
	ETCH_MESSAGE_SWEEP = 22,
	ETCH_MESSAGE_ANSWER = 24,
};

/* The reasons that a device acts on. */
enum etch_reason {
	ETCH_REASON_ROOT_MISMATCH = 6,
	ETCH_REASON_NO_FUNDS = 9,
	ETCH_REASON_NO_NODE = 10,
};

struct etch_progress {
	uint32_t tag;
	uint64_t stored;
	uint32_t resume;
	uint64_t included;
	uint32_t hold;
	enum etch_tx_type type;
	struct etch_price price;
	/* Only for a device with an aggregator. */
	bool has_index;
	uint64_t stored_index;
	uint32_t resume_leaves;
};

struct etch_final {
	struct etch_span body; /* What is signed. */
	const uint8_t *signature;
	uint64_t chain_id;
	const uint8_t *notary;
	const uint8_t *stream;
	uint64_t first;
	uint64_t end;
	uint64_t nonce;
	size_t outcome_count;
	struct {
		uint64_t nonce;
		enum etch_outcome outcome;
		const uint8_t *tx_hash;
	} outcomes[ETCH_OUTCOMES_MAX];
};

struct etch_relay_time {
	uint32_t tag;
	uint64_t unix_ms;
	uint64_t block_number;
	uint8_t block_hash[32];
	const uint8_t *signature; /* NULL unless the poll had a challenge. */
};

/** Pointers are into the message. */
struct etch_downlink {
	enum etch_message_type type;
	union {
		struct etch_progress progress;
		struct etch_final final;
		struct etch_relay_time clock;
		struct {
			uint64_t nonce;
			struct etch_price price;
		} resign;
		struct {
			uint64_t nonce;
			uint32_t reason;
			struct etch_span text;
		} refused;
		struct {
			struct etch_span policy;
			const uint8_t *signature;
		} policy;
		struct {
			uint64_t nonce;
			struct etch_u256 value;
			uint64_t gas_limit;
		} sweep;
	};
};

/** Returns 0, -EBADMSG, or -ENOMSG for a type that a device does not know. */
int etch_downlink_decode(struct etch_downlink *out, const uint8_t *message, size_t size);

#endif
