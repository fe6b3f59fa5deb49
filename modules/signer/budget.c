#include <etch/budget.h>

#include "vault_items.h"

#include <etch/big_endian.h>
#include <etch/error.h>

#include <errno.h>
#include <string.h>

#define DAY_MS               86400000U
#define SAVE_INTERVAL_MIN_MS 1000U

#define COST_SIZE   sizeof(((struct etch_reservation *)0)->cost)
#define COST_OFFSET (sizeof(struct etch_u256) - COST_SIZE)

static int save(struct etch_budget *budget)
{
	const struct etch_vault *vault = budget->vault;
	int error = vault->set(vault->context, VAULT_BUDGET, (const uint8_t *)&budget->record,
			       sizeof(budget->record));

	/* A write that failed may have landed, so only the lower amount is sure to be covered. */
	if (error == 0 || etch_u256_compare(&budget->record.spent, &budget->covered) < 0) {
		budget->covered = budget->record.spent;
	}
	budget->saved_ms = budget->refilled_ms;
	return error;
}

static void clear(struct etch_budget *budget)
{
	memset(&budget->record, 0, sizeof(budget->record));
	budget->record.format = VAULT_FORMAT;
}

int etch_budget_create(struct etch_budget *budget)
{
	clear(budget);
	return save(budget);
}

int etch_budget_load(struct etch_budget *budget)
{
	const struct etch_vault *vault = budget->vault;
	int size = vault->get(vault->context, (uint8_t *)&budget->record, sizeof(budget->record),
			      VAULT_BUDGET);

	if (size < 0 && size != -ENOENT && size != -EBADMSG && size != -EMSGSIZE) {
		return size;
	}
	if (size != (int)sizeof(budget->record) || budget->record.format != VAULT_FORMAT) {
		clear(budget);
		budget->record.spent = budget->policy->terms.budget;
		return save(budget);
	}
	budget->covered = budget->record.spent;
	return 0;
}

static void refill(struct etch_budget *budget)
{
	uint64_t now = budget->clock->now_ms(budget->clock->context);
	struct etch_u256 *spent = &budget->record.spent;
	struct etch_u256 earned;
	struct etch_u256 fraction;

	if (now <= budget->refilled_ms) {
		return;
	}

	uint64_t elapsed = now - budget->refilled_ms;

	budget->refilled_ms = now;
	if (etch_u256_is_zero(spent)) {
		return;
	}
	etch_u256_set(&fraction, budget->fraction);
	/* A rate that overflows here is over 10^57 wei a day: no limit at all. */
	if (etch_u256_multiply(&earned, &budget->policy->refill, elapsed) &&
	    etch_u256_add(&earned, &earned, &fraction)) {
		budget->fraction = (uint32_t)etch_u256_divide(&earned, &earned, DAY_MS);
	} else {
		earned = *spent;
	}
	if (!etch_u256_subtract(spent, spent, &earned)) {
		etch_u256_set(spent, 0);
	}
}

/*
 * The interval between saves doubles from a second to a day. A restart thus loses little of a run
 * that was seconds long, and a long run wears the flash little.
 */
static int save_if_due(struct etch_budget *budget)
{
	uint64_t interval = budget->saved_ms;

	interval = interval < SAVE_INTERVAL_MIN_MS ? SAVE_INTERVAL_MIN_MS : interval;
	interval = interval > DAY_MS ? DAY_MS : interval;

	bool due = budget->refilled_ms - budget->saved_ms >= interval &&
		   etch_u256_compare(&budget->record.spent, &budget->covered) < 0;

	return due ? save(budget) : 0;
}

int etch_budget_tick(struct etch_budget *budget)
{
	refill(budget);
	return save_if_due(budget);
}

/* The most that was reserved for the nonce, as far as is remembered. */
static void recall(struct etch_u256 *out, const struct etch_reservation *slot, uint64_t nonce)
{
	etch_u256_set(out, 0);
	if (etch_get_be64(slot->nonce) == nonce) {
		memcpy(&out->bytes[COST_OFFSET], slot->cost, COST_SIZE);
	}
}

static void remember(struct etch_reservation *slot, uint64_t nonce, const struct etch_u256 *cost)
{
	/* Cutting a cost to its low bits can only lower the credit for it. */
	etch_put_be64(slot->nonce, nonce);
	memcpy(slot->cost, &cost->bytes[COST_OFFSET], COST_SIZE);
}

int etch_budget_reserve(struct etch_budget *budget, uint64_t nonce, const struct etch_u256 *cost)
{
	struct etch_reservation *slot = &budget->record.recent[nonce % ETCH_BUDGET_NONCES];
	struct etch_u256 amount;

	refill(budget);
	recall(&amount, slot, nonce);

	/* Only one transaction for a nonce can be mined, so only the dearest counts. */
	if (etch_u256_subtract(&amount, cost, &amount) && !etch_u256_is_zero(&amount)) {
		if (!etch_u256_add(&amount, &amount, &budget->record.spent) ||
		    etch_u256_compare(&amount, &budget->policy->terms.budget) > 0) {
			RETURN_IF_ERROR(save_if_due(budget));
			return -EAGAIN;
		}
		budget->record.spent = amount;
		remember(slot, nonce, cost);
	}

	/*
	 * While refill keeps up with spending, the amount in the vault still covers all that is
	 * reserved. That spares the flash: TF-M erases two pages for each write.
	 */
	return etch_u256_compare(&budget->record.spent, &budget->covered) > 0 ? save(budget) : 0;
}
