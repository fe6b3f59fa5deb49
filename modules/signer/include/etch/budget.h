/* How much of the policy's budget is reserved. The guard owns one; nothing else need call it. */
#ifndef ETCH_BUDGET_H
#define ETCH_BUDGET_H

#include <etch/policy.h>
#include <etch/services.h>

/** Signing one of this many consecutive nonces again costs only the rise in its cost. */
#define ETCH_BUDGET_NONCES 8

struct etch_reservation {
	uint8_t nonce[8];
	uint8_t cost[12]; /* The low 96 bits: far more than all ether. */
};

struct etch_budget {
	/* As the vault holds it. */
	struct {
		uint8_t format;
		struct etch_u256 spent;
		struct etch_reservation recent[ETCH_BUDGET_NONCES];
	} record;
	const struct etch_vault *vault;
	const struct etch_clock *clock;
	const struct etch_policy *policy;
	struct etch_u256 covered; /* A restart would find at least this much spent. */
	uint64_t refilled_ms;     /* Running time up to here has been turned into refill. */
	uint64_t saved_ms;
	uint32_t fraction; /* Of a wei, in 86,400,000ths, left from the last refill. */
};

/* These return 0 or the vault's error. Set vault, clock and policy first. */

/** Starts a new account with all of its budget. */
int etch_budget_create(struct etch_budget *budget);

/** A record that is missing or unreadable for good counts as all spent. */
int etch_budget_load(struct etch_budget *budget);

/** On success, no restart gives the cost back early. -EAGAIN if the budget must refill first. */
int etch_budget_reserve(struct etch_budget *budget, uint64_t nonce, const struct etch_u256 *cost);

/** Refills, and saves that now and then. */
int etch_budget_tick(struct etch_budget *budget);

#endif
