/* Arithmetic on fees. */
#include "internal.h"

static bool at_least(const struct etch_u256 *a, const struct etch_u256 *b)
{
	return etch_u256_compare(a, b) >= 0;
}

static bool a_tenth_above(const struct etch_u256 *fee, const struct etch_u256 *old)
{
	struct etch_u256 offered;
	struct etch_u256 needed;

	return etch_u256_multiply(&offered, fee, 10) && etch_u256_multiply(&needed, old, 11) &&
	       at_least(&offered, &needed);
}

bool etch_price_covers(const struct etch_price *price, const struct etch_price *asked)
{
	return price->gas_limit >= asked->gas_limit && at_least(&price->tip, &asked->tip) &&
	       at_least(&price->fee, &asked->fee);
}

bool etch_price_replaces(const struct etch_price *price, const struct etch_price *old)
{
	return !at_least(&old->fee, &price->fee) && a_tenth_above(&price->fee, &old->fee) &&
	       a_tenth_above(&price->tip, &old->tip);
}

void etch_price_shape(struct etch_price *price, enum etch_tx_type type)
{
	if (type < ETCH_TX_EIP1559) {
		etch_u256_set(&price->tip, 0);
	} else if (!at_least(&price->fee, &price->tip)) {
		price->tip = price->fee;
	}
}

bool etch_price_cap(struct etch_price *price, const struct etch_terms *terms,
		    const struct etch_u256 *value)
{
	struct etch_u256 room;
	struct etch_u256 cost;

	/* The budget could never reserve more than its whole. */
	if (!etch_u256_subtract(&room, &terms->budget, value)) {
		etch_u256_set(&room, 0);
	}

	const struct etch_u256 *ceiling =
		at_least(&room, &terms->max_fee) ? &terms->max_fee : &room;

	if (etch_u256_multiply(&cost, &price->fee, price->gas_limit) && at_least(ceiling, &cost)) {
		return false;
	}
	etch_u256_divide(&price->fee, ceiling, price->gas_limit);
	etch_price_shape(price, ETCH_TX_EIP1559);
	return true;
}
