#include <etch/budget.h>

#include "vault_items.h"

#include <etch/big_endian.h>
#include <etch/error.h>

#include <errno.h>
#include <string.h>

#define DAY_MS               86400000U
#define SAVE_INTERVAL_MIN_MS 1000U

/* Honest clocks differ by less than this. One that goes back further has been set. */
#define CLOCK_SKEW_MS 3600000U

/* Fees may rise by this factor, and still be within what was prepaid. */
#define PREPAID_MARGIN 2

#define COST_SIZE   sizeof(((struct etch_reservation *)0)->cost)
#define COST_OFFSET (sizeof(struct etch_u256) - COST_SIZE)

#define FORMAT_1_SIZE                                                                              \
	(1 + sizeof(struct etch_u256) + ETCH_BUDGET_NONCES * sizeof(struct etch_reservation))

static int save(struct etch_budget *budget)
{
	const struct etch_vault *vault = budget->vault;
	int error = vault->set(vault->context, VAULT_BUDGET, (const uint8_t *)&budget->record,
			       sizeof(budget->record));

	/* A write that failed may have landed, so only the lower amount is sure to be covered. */
	if (error == 0 || etch_u256_compare(&budget->record.spent, &budget->covered) < 0) {
		budget->covered = budget->record.spent;
	}
	if (error == 0) {
		budget->vault_is_dated = false;
		budget->must_save = false;
		budget->time_is_unsaved = false;
	}
	budget->vault_is_dated |= !etch_u256_is_zero(&budget->record.dated);
	budget->saved_ms = budget->refilled_ms;
	return error;
}

static void clear(struct etch_budget *budget)
{
	memset(&budget->record, 0, sizeof(budget->record));
	budget->record.format = VAULT_BUDGET_FORMAT;
	budget->has_challenge = false;
	budget->is_timed = false;
}

int etch_budget_create(struct etch_budget *budget)
{
	clear(budget);
	return save(budget);
}

int etch_budget_load(struct etch_budget *budget)
{
	const struct etch_vault *vault = budget->vault;

	clear(budget);

	int size = vault->get(vault->context, (uint8_t *)&budget->record, sizeof(budget->record),
			      VAULT_BUDGET);

	if (size < 0 && size != -ENOENT && size != -EBADMSG && size != -EMSGSIZE) {
		return size;
	}
	if (size == (int)FORMAT_1_SIZE && budget->record.format == 1) {
		budget->record.format = VAULT_BUDGET_FORMAT;
	} else if (size != (int)sizeof(budget->record) ||
		   budget->record.format != VAULT_BUDGET_FORMAT) {
		clear(budget);
		budget->record.spent = budget->policy->terms.budget;
		return save(budget);
	}
	budget->covered = budget->record.spent;
	budget->vault_is_dated = !etch_u256_is_zero(&budget->record.dated);
	return 0;
}

static void lower(struct etch_u256 *amount, const struct etch_u256 *by)
{
	if (!etch_u256_subtract(amount, amount, by)) {
		etch_u256_set(amount, 0);
	}
}

/* Gives back what this much time earns, up to @p most, and the oldest spending first. */
static void earn(struct etch_budget *budget, uint64_t elapsed_ms, const struct etch_u256 *most)
{
	struct etch_u256 earned;
	struct etch_u256 fraction;

	if (etch_u256_is_zero(most)) {
		return;
	}
	etch_u256_set(&fraction, budget->fraction);
	/* A rate that overflows here is over 10^57 wei a day: no limit at all. */
	if (etch_u256_multiply(&earned, &budget->policy->refill, elapsed_ms) &&
	    etch_u256_add(&earned, &earned, &fraction)) {
		budget->fraction = (uint32_t)etch_u256_divide(&earned, &earned, DAY_MS);
	} else {
		earned = *most;
	}
	earned = etch_u256_compare(&earned, most) < 0 ? earned : *most;
	lower(&budget->record.spent, &earned);
	lower(&budget->record.dated, &earned);
}

static void refill(struct etch_budget *budget)
{
	uint64_t now = budget->clock->now_ms(budget->clock->context);

	if (now <= budget->refilled_ms) {
		return;
	}

	uint64_t elapsed = now - budget->refilled_ms;

	budget->refilled_ms = now;
	etch_put_be64(budget->record.ran_ms, etch_get_be64(budget->record.ran_ms) + elapsed);
	earn(budget, elapsed, &budget->record.spent);
}

/*
 * The interval between saves doubles from a second to a day. A restart thus loses little of a run
 * that was seconds long, and a long run wears the flash little. With a clock that outlasts the run,
 * the next signed time makes up for what was not saved.
 */
static int save_if_due(struct etch_budget *budget)
{
	uint64_t interval = budget->record.clock == ETCH_CLOCK_UPTIME ? budget->saved_ms : DAY_MS;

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

int etch_budget_end_rate(struct etch_budget *budget, const struct etch_u256 *new_refill)
{
	RETURN_IF_ERROR(etch_budget_tick(budget));
	if (etch_u256_compare(new_refill, &budget->policy->refill) <= 0) {
		return 0;
	}
	etch_u256_set(&budget->record.dated, 0);
	budget->has_challenge = false;
	return budget->vault_is_dated ? save(budget) : 0;
}

int etch_budget_challenge(struct etch_budget *budget, const struct etch_entropy *entropy)
{
	if (budget->has_challenge) {
		return 0;
	}
	refill(budget);
	budget->challenged_ms = budget->refilled_ms;
	if (entropy != NULL) {
		RETURN_IF_ERROR(entropy->fill(entropy->context, budget->challenge,
					      sizeof(budget->challenge)));
	}
	budget->has_challenge = true;
	return 0;
}

/* Following a clock back by so little would let the same time be credited again and again. */
static bool is_slightly_behind(uint64_t now_ms, uint64_t then_ms)
{
	return now_ms < then_ms && then_ms - now_ms < CLOCK_SKEW_MS;
}

/*
 * Nothing says when in the interval the latest signatures were made, so those wait for the next
 * interval. Otherwise a budget that was left full for a month could be spent twice at once.
 */
void etch_budget_credit(struct etch_budget *budget, const struct etch_signed_time *time)
{
	uint64_t relay_then = etch_get_be64(budget->record.relay_ms);
	uint64_t device_then = etch_get_be64(budget->record.device_ms);
	bool is_same_clock = time->clock == budget->record.clock;

	refill(budget);
	budget->has_challenge = false;
	budget->is_timed = true;
	if (is_slightly_behind(time->relay_ms, relay_then) ||
	    (is_same_clock && is_slightly_behind(time->device_ms, device_then))) {
		return;
	}
	if (is_same_clock && time->relay_ms >= relay_then && time->device_ms >= device_then) {
		uint64_t by_relay = time->relay_ms - relay_then;
		uint64_t by_device = time->device_ms - device_then;
		uint64_t passed = by_relay < by_device ? by_relay : by_device;
		uint64_t ran = etch_get_be64(budget->record.ran_ms);

		earn(budget, passed > ran ? passed - ran : 0, &budget->record.dated);
	} else {
		budget->time_is_unsaved = true;
	}
	budget->time_is_unsaved |=
		etch_u256_compare(&budget->record.dated, &budget->record.spent) < 0;
	budget->record.dated = budget->record.spent;
	budget->record.clock = (uint8_t)time->clock;
	etch_put_be64(budget->record.relay_ms, time->relay_ms);
	etch_put_be64(budget->record.device_ms, time->device_ms);
	etch_put_be64(budget->record.ran_ms, budget->refilled_ms - budget->challenged_ms);
}

/* Raises @p most to the slot's cost, if @p nonce is among the @p count that the slot is for. */
static void recall(struct etch_u256 *most, const struct etch_reservation *slot, uint64_t count,
		   uint64_t nonce)
{
	struct etch_u256 cost = {0};

	memcpy(&cost.bytes[COST_OFFSET], slot->cost, COST_SIZE);
	if (nonce - etch_get_be64(slot->nonce) < count && etch_u256_compare(&cost, most) > 0) {
		*most = cost;
	}
}

static void remember(struct etch_reservation *slot, uint64_t nonce, const struct etch_u256 *cost)
{
	/* Cutting a cost to its low bits can only lower the credit for it. */
	etch_put_be64(slot->nonce, nonce);
	memcpy(slot->cost, &cost->bytes[COST_OFFSET], COST_SIZE);
}

static void prepaid_total(struct etch_u256 *out, const struct etch_budget *budget)
{
	etch_u256_set(out, 0);
	memcpy(&out->bytes[COST_OFFSET], budget->record.prepaid.cost, COST_SIZE);
	etch_u256_multiply(out, out, ETCH_BUDGET_NONCES);
}

/* Whether this much more, taken @p times over with all that is reserved, is within the budget. */
static bool fits(const struct etch_budget *budget, const struct etch_u256 *amount, uint64_t times)
{
	struct etch_u256 total;

	prepaid_total(&total, budget);
	return etch_u256_add(&total, &total, amount) &&
	       etch_u256_add(&total, &total, &budget->record.spent) &&
	       etch_u256_multiply(&total, &total, times) &&
	       etch_u256_compare(&total, &budget->policy->terms.budget) <= 0;
}

/* The caller has seen that it fits. A time signed for an earlier challenge may be before this. */
static void charge(struct etch_budget *budget, const struct etch_u256 *amount)
{
	etch_u256_add(&budget->record.spent, &budget->record.spent, amount);
	budget->has_challenge = false;
	budget->time_was_saved = false;
}

/* What is prepaid may be used at any moment, so it starts to refill only now. */
static void end_prepayment(struct etch_budget *budget)
{
	struct etch_u256 total;

	prepaid_total(&total, budget);
	if (!etch_u256_is_zero(&total)) {
		charge(budget, &total);
		memset(&budget->record.prepaid, 0, sizeof(budget->record.prepaid));
		budget->must_save = true;
	}
}

/*
 * A device that loses its RAM between signatures would write the vault for each. So while half the
 * budget is free, one write also pays for the nonces that follow.
 */
static void prepay_after(struct etch_budget *budget, uint64_t nonce, const struct etch_u256 *cost)
{
	uint64_t first = etch_get_be64(budget->record.prepaid.nonce);
	struct etch_u256 each;
	struct etch_u256 total;

	if (first != 0 && (nonce < first || nonce - first < ETCH_BUDGET_NONCES)) {
		return;
	}
	end_prepayment(budget);
	if (budget->is_timed && etch_u256_multiply(&each, cost, PREPAID_MARGIN) &&
	    etch_u256_multiply(&total, &each, ETCH_BUDGET_NONCES) && fits(budget, &total, 2)) {
		remember(&budget->record.prepaid, nonce + 1, &each);
	}
}

/* Saves what the wait for a refill depends on. */
static int refuse(struct etch_budget *budget)
{
	end_prepayment(budget);
	if (budget->time_is_unsaved && !budget->time_was_saved) {
		budget->must_save = true;
		budget->time_was_saved = true;
	}
	RETURN_IF_ERROR(budget->must_save ? save(budget) : save_if_due(budget));
	return -EAGAIN;
}

int etch_budget_reserve(struct etch_budget *budget, uint64_t nonce, const struct etch_u256 *cost)
{
	struct etch_reservation *slot = &budget->record.recent[nonce % ETCH_BUDGET_NONCES];
	struct etch_u256 amount = {0};

	refill(budget);
	recall(&amount, slot, 1, nonce);
	recall(&amount, &budget->record.prepaid, ETCH_BUDGET_NONCES, nonce);

	/* Only one transaction for a nonce can be mined, so only the dearest counts. */
	if (etch_u256_subtract(&amount, cost, &amount) && !etch_u256_is_zero(&amount)) {
		if (!fits(budget, &amount, 1)) {
			return refuse(budget);
		}
		charge(budget, &amount);
		remember(slot, nonce, cost);
		budget->must_save |= budget->vault_is_dated;
	}

	/*
	 * While refill keeps up with spending, the amount in the vault still covers all that is
	 * reserved. That spares the flash: TF-M erases two pages for each write.
	 */
	if (!budget->must_save && etch_u256_compare(&budget->record.spent, &budget->covered) <= 0) {
		return 0;
	}
	budget->must_save = true;
	prepay_after(budget, nonce, cost);
	return save(budget);
}
