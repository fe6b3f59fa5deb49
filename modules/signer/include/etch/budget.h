/*
 * How much of the policy's budget is reserved. The guard owns one; nothing else need call it.
 * docs/reviewers/security.md gives the rules, and why they hold.
 */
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
		/* Format 1 ends here. This cost is set aside for each of the nonces from this one.
		 */
		struct etch_reservation prepaid;
		/* The last signed time, and the running time since its challenge. */
		uint8_t clock;
		uint8_t relay_ms[8];
		uint8_t device_ms[8];
		uint8_t ran_ms[8];
		struct etch_u256
			dated; /* The part of what is spent that is older than that time. */
	} record;
	bool has_challenge;
	bool is_timed;       /* A signed time has come since the record was loaded. */
	bool vault_is_dated; /* After a restart, a signed time might refill what the vault holds. */
	bool must_save;
	bool time_is_unsaved;
	bool time_was_saved; /* Since the last signature, so that a relay cannot wear the vault. */
	const struct etch_vault *vault;
	const struct etch_clock *clock;
	const struct etch_policy *policy;
	struct etch_u256 covered; /* A restart would find at least this much spent. */
	uint64_t refilled_ms;     /* Running time up to here has been turned into refill. */
	uint64_t saved_ms;
	uint64_t challenged_ms;
	uint8_t challenge[ETCH_TIME_CHALLENGE_SIZE];
	uint32_t fraction; /* Of a wei, in 86,400,000ths, left from the last refill. */
};

/* These return 0 or the vault's error. Set vault, clock and policy first. */

/** Starts a new account with all of its budget. */
int etch_budget_create(struct etch_budget *budget);

/** A record that is missing or unreadable for good counts as all spent. */
int etch_budget_load(struct etch_budget *budget);

/** On success, no restart gives the cost back early. -EAGAIN if the budget must refill first. */
int etch_budget_reserve(struct etch_budget *budget, uint64_t nonce, const struct etch_u256 *cost);

/** Refills by running time, and saves that now and then. */
int etch_budget_tick(struct etch_budget *budget);

/** Call before the policy changes, so that no time that has passed earns the new rate. */
int etch_budget_end_rate(struct etch_budget *budget, const struct etch_u256 *new_refill);

/** Makes a challenge, unless one is open. It stays open until it is answered or more is spent. */
int etch_budget_challenge(struct etch_budget *budget, const struct etch_entropy *entropy);

/** Takes the answer to the open challenge, whose signature the caller has checked. */
void etch_budget_credit(struct etch_budget *budget, const struct etch_signed_time *time);

#endif
