/*
 * A relay and a chain in a few lines, for the rig: enough to test the device where Node cannot
 * run. It fails the test if a leaf is committed twice, unless once in a round and once directly
 * under the same root. tests/faults uses the real relay.
 */
#ifndef MODEL_RELAY_H
#define MODEL_RELAY_H

#include "rig.h"

#define MODEL_NONCES 48
#define MODEL_LEAVES 160
#define MODEL_SIGNED 32

/** A transaction, or a batch that is signed for an aggregator. */
struct model_tx {
	uint64_t fee;
	uint32_t gas_limit;
	uint16_t first;
	uint16_t count;
	uint16_t call_size;
	uint8_t root[32];
	uint8_t seed[ETCH_SEED_SIZE];
	bool is_salted;
	uint8_t outcome; /**< Set it before mining to make the transaction fail. */
	bool is_call;
	bool held;
	uint8_t destination; /**< Of a signed batch: a checksum of its contract and aggregator. */
};

struct model_leaf {
	uint8_t size;
	bool committed;
	bool is_direct;
	uint8_t under[2]; /**< The start of the root that it was committed under. */
	uint8_t bytes[1 + ETCH_LEAF_HEADER_SIZE + 52]; /**< From the second byte. */
};

struct model_relay {
	/* What a test may set. */
	bool mines;
	bool finalises;
	bool closes_rounds;    /**< Each is final at once. */
	uint32_t loss_percent; /**< Of the messages from the device. */
	uint32_t hold;
	uint64_t fee;
	uint64_t gas_limit;
	uint64_t included;
	uint64_t final;
	uint64_t clock_block; /**< What `clock` names. 0: the relay sends none. */
	uint64_t epoch_ms;    /**< The relay's time when the rig's running time was 0. */
	uint64_t late_ms;     /**< How long the next `clock` takes to arrive. */

	uint32_t polls;
	uint64_t oldest;
	uint64_t first;
	uint32_t reported_state;
	struct model_tx txs[MODEL_NONCES];
	uint8_t destination; /**< From the last poll. 0 for direct commits. */
	uint32_t signed_messages;
	struct model_tx batches[MODEL_SIGNED];
	struct model_leaf leaves[MODEL_LEAVES];
	uint8_t call[1536]; /**< The last call, raw. */
};

extern struct model_relay relay;

/** Mines and finalises at once, for a fee of 100. */
void relay_init(void);

/** Runs the device and the relay for this long. Stops early if the power fails. */
void relay_serve(uint64_t duration_ms);

/** Signs and delivers a `final`, true or not. */
void relay_send_final(const uint8_t key[32], uint64_t first, uint64_t end, uint64_t nonce);
void relay_send_resign(uint64_t nonce, uint64_t fee, uint64_t gas_limit);
void relay_send_policy(const uint8_t key[32], const struct etch_policy *policy);
/** Has the owner change the rig's aggregator to this byte, repeated, or to none for 0. */
void relay_switch_to(uint8_t aggregator);
void relay_send_sweep(uint64_t nonce, uint64_t value);

/** The committed leaves of a kind. */
uint32_t relay_count_kind(enum etch_leaf_kind kind);

/** Fails unless the committed readings are serials 0 to count - 1, in order, once each. */
void relay_check_serials(uint32_t count);

#endif
