/* What a key may sign. docs/reviewers/protocol.md gives the encoding. */
#ifndef ETCH_POLICY_H
#define ETCH_POLICY_H

#include <etch/tx.h>

#define ETCH_POLICY_SIZE_MAX 640

/** A batch's header, and then its root. */
#define ETCH_COMMITMENT_SIZE 64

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
	uint8_t aggregator[ETCH_ADDRESS_SIZE]; /**< Zeros for direct commits. */
	struct etch_u256 max_fee;
	struct etch_u256 budget;
};

/** Its lists point into the encoding that it was parsed from. */
struct etch_policy {
	uint32_t format;
	struct etch_terms terms;
	struct etch_u256 max_value;
	struct etch_u256 refill; /**< For each day. */
	struct etch_span calls;
	struct etch_span domains;
	struct etch_span delegates;
};

/** -EINVAL if it is malformed, or has a flag or an item that this firmware does not know. */
int etch_policy_parse(struct etch_policy *out, const uint8_t *bytes, size_t size);

/**
 * Judges a transaction whose calldata starts with @p selector, and gives the most that it can take
 * from the budget. Fails as the signer's check does.
 */
int etch_policy_check(const struct etch_policy *policy, struct etch_u256 *cost,
		      const struct etch_tx *tx, const uint8_t selector[4]);

/** Whether batches go to an aggregator, and not in transactions of the device's own. */
bool etch_terms_has_aggregator(const struct etch_terms *terms);

/** Whether a retired device is returning funds to its owner, which the budget does not count. */
bool etch_terms_is_sweep(const struct etch_terms *terms, const struct etch_tx *tx);

bool etch_policy_names_domain(const struct etch_policy *policy, const uint8_t separator[32]);
bool etch_policy_names_delegate(const struct etch_policy *policy,
				const uint8_t delegate[ETCH_ADDRESS_SIZE]);

/** Whether a development key may sign for the chain. */
bool etch_chain_is_for_testing(uint64_t chain_id);

#endif
