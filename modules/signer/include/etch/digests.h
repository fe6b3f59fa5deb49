/* The digests of Etch's own signed statements, as docs/reviewers/protocol.md defines them. */
#ifndef ETCH_DIGESTS_H
#define ETCH_DIGESTS_H

#include <etch/policy.h>
#include <etch/services.h>

/** What a device signs for the aggregator, chain and contract that @p terms name. */
void etch_commitment_digest(uint8_t out[32], const struct etch_terms *terms,
			    const uint8_t commitment[ETCH_COMMITMENT_SIZE]);

/** What the owner signs to give @p device a policy, which was parsed from @p encoding. */
void etch_policy_update_digest(uint8_t out[32], const uint8_t device[ETCH_ADDRESS_SIZE],
			       const struct etch_policy *policy, struct etch_span encoding);

/** What the relay signs to tell @p device the time. */
void etch_clock_digest(uint8_t out[32], const uint8_t device[ETCH_ADDRESS_SIZE],
		       const uint8_t challenge[ETCH_TIME_CHALLENGE_SIZE], uint64_t unix_ms);

#endif
