/* What a key may sign. docs/protocol.md gives the encoding. */
#ifndef ETCH_POLICY_H
#define ETCH_POLICY_H

#include <etch/tx.h>

#define ETCH_POLICY_SIZE_MAX 640

#define ETCH_POLICY_MESSAGES 1U
#define ETCH_POLICY_RETIRED  2U

/** commit(bytes32,bytes32) */
extern const uint8_t etch_commit_selector[4];

/** The terms that the account needs, without the lists. */
struct etch_terms {
	uint32_t version;
	uint32_t flags;
	uint64_t chain_id;
	uint8_t notary[ETCH_ADDRESS_SIZE];
	uint8_t owner[ETCH_ADDRESS_SIZE];
	uint8_t relay[ETCH_ADDRESS_SIZE];
	struct etch_u256 max_fee;
	struct etch_u256 budget;
};

#endif
