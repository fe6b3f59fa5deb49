#include <etch/policy.h>

#include <etch/message.h>

#include <errno.h>
#include <string.h>

#define FORMAT_MAX    2
#define KNOWN_FLAGS   (ETCH_POLICY_MESSAGES | ETCH_POLICY_RETIRED)
#define CALLS_MAX     8
#define DOMAINS_MAX   4
#define DELEGATES_MAX 2
#define SELECTOR_SIZE 4
#define COMMIT_SIZE   (SELECTOR_SIZE + ETCH_COMMITMENT_SIZE)

/* No transaction has this many bytes besides its calldata and lists. */
#define FIELDS_SIZE_MAX 256

const uint8_t etch_commit_selector[4] = {0xe3, 0xce, 0x09, 0x4d};

struct call {
	struct etch_span destination;
	struct etch_span selector;
};

static struct call get_call(struct etch_rlp_reader *calls)
{
	struct etch_rlp_reader pair = etch_rlp_get_list(calls);
	struct call call;

	call.destination = etch_rlp_get_bytes(&pair);
	call.selector = etch_rlp_get_bytes(&pair);
	etch_rlp_expect_end(&pair);
	return call;
}

static struct etch_span get_calls(struct etch_rlp_reader *items)
{
	struct etch_rlp_reader calls = etch_rlp_get_list(items);
	struct etch_span all = calls.rest;

	for (int i = 0; i < CALLS_MAX && etch_rlp_more(&calls); i++) {
		struct call call = get_call(&calls);
		bool valid =
			call.destination.size == ETCH_ADDRESS_SIZE
				? call.selector.size == 0 || call.selector.size == SELECTOR_SIZE
				: call.destination.size == 0 && call.selector.size == 0;

		*items->failed |= !valid;
	}
	etch_rlp_expect_end(&calls);
	return all;
}

static struct etch_span get_names(struct etch_rlp_reader *items, size_t size, int most)
{
	struct etch_rlp_reader names = etch_rlp_get_list(items);
	struct etch_span all = names.rest;

	for (int i = 0; i < most && etch_rlp_more(&names); i++) {
		uint8_t name[32];

		etch_rlp_get_fixed(&names, name, size);
	}
	etch_rlp_expect_end(&names);
	return all;
}

bool etch_terms_has_aggregator(const struct etch_terms *terms)
{
	static const uint8_t none[ETCH_ADDRESS_SIZE];

	return memcmp(terms->aggregator, none, sizeof(none)) != 0;
}

/* Address 0 is refused, since the owner's signature could not tell it from no aggregator. */
static void get_aggregator(struct etch_rlp_reader *items, struct etch_terms *terms)
{
	struct etch_span address = etch_rlp_get_bytes(items);

	if (address.size == ETCH_ADDRESS_SIZE) {
		memcpy(terms->aggregator, address.bytes, address.size);
	}
	*items->failed |= address.size != 0 && !etch_terms_has_aggregator(terms);
}

int etch_policy_parse(struct etch_policy *out, const uint8_t *bytes, size_t size)
{
	bool failed = size > ETCH_POLICY_SIZE_MAX;
	struct etch_rlp_reader whole = ETCH_RLP_READER(bytes, size, &failed);
	struct etch_rlp_reader items = etch_rlp_get_list(&whole);
	struct etch_terms *terms = &out->terms;

	out->format = etch_rlp_get_u32(&items);
	terms->version = etch_rlp_get_u32(&items);
	terms->chain_id = etch_rlp_get_u64(&items);
	etch_rlp_get_fixed(&items, terms->notary, sizeof(terms->notary));
	etch_rlp_get_fixed(&items, terms->owner, sizeof(terms->owner));
	etch_rlp_get_fixed(&items, terms->relay, sizeof(terms->relay));
	etch_rlp_get_u256(&items, &out->max_value);
	etch_rlp_get_u256(&items, &terms->max_fee);
	etch_rlp_get_u256(&items, &terms->budget);
	etch_rlp_get_u256(&items, &out->refill);
	out->calls = get_calls(&items);
	out->domains = get_names(&items, 32, DOMAINS_MAX);
	out->delegates = get_names(&items, ETCH_ADDRESS_SIZE, DELEGATES_MAX);
	terms->flags = etch_rlp_get_u32(&items);
	memset(terms->aggregator, 0, sizeof(terms->aggregator));
	if (out->format > 1) {
		get_aggregator(&items, terms);
	}
	/* An item that we do not know may be a limit that we would not keep. */
	etch_rlp_expect_end(&items);
	etch_rlp_expect_end(&whole);

	/* Signatures for chain 0 are good on every chain. */
	bool valid = !failed && out->format != 0 && out->format <= FORMAT_MAX &&
		     terms->version != 0 && terms->chain_id != 0 &&
		     (terms->flags & ~KNOWN_FLAGS) == 0;

	return valid ? 0 : -EINVAL;
}

static bool equals(struct etch_span span, const uint8_t *bytes, size_t size)
{
	return span.size == size && memcmp(span.bytes, bytes, size) == 0;
}

static bool names(struct etch_span list, const uint8_t *name, size_t size)
{
	bool failed = false;

	for (struct etch_rlp_reader reader = {list, &failed}; etch_rlp_more(&reader);) {
		if (equals(etch_rlp_get_bytes(&reader), name, size)) {
			return true;
		}
	}
	return false;
}

bool etch_policy_names_domain(const struct etch_policy *policy, const uint8_t separator[32])
{
	return names(policy->domains, separator, 32);
}

bool etch_policy_names_delegate(const struct etch_policy *policy,
				const uint8_t delegate[ETCH_ADDRESS_SIZE])
{
	return names(policy->delegates, delegate, ETCH_ADDRESS_SIZE);
}

static bool names_call(const struct etch_policy *policy, const struct etch_tx *tx,
		       const uint8_t *selector)
{
	size_t selector_size = tx->data.size < SELECTOR_SIZE ? tx->data.size : SELECTOR_SIZE;
	bool failed = false;

	for (struct etch_rlp_reader calls = {policy->calls, &failed}; etch_rlp_more(&calls);) {
		struct call call = get_call(&calls);

		if (tx->deploys ? call.destination.size == 0
				: equals(call.destination, tx->to, sizeof(tx->to)) &&
					  equals(call.selector, selector, selector_size)) {
			return true;
		}
	}
	return false;
}

static bool names_every_delegate(const struct etch_policy *policy, const struct etch_tx *tx)
{
	bool failed = false;

	for (struct etch_rlp_reader list = {tx->authorizations, &failed}; etch_rlp_more(&list);) {
		struct etch_authorization authorization;

		etch_authorization_get(&list, &authorization);
		failed |= !etch_policy_names_delegate(policy, authorization.delegate);
	}
	return !failed;
}

/* Holding the size down matters: on a rollup, each byte costs an L1 fee that no field caps. */
static bool is_bare_call(const struct etch_tx *tx, const uint8_t *to, size_t data_size)
{
	return !tx->deploys && tx->data.size == data_size && tx->access_list.size == 0 &&
	       tx->authorizations.size == 0 && memcmp(tx->to, to, sizeof(tx->to)) == 0;
}

static bool is_commit(const struct etch_terms *terms, const struct etch_tx *tx,
		      const uint8_t *selector)
{
	return is_bare_call(tx, terms->notary, COMMIT_SIZE) && etch_u256_is_zero(&tx->value) &&
	       memcmp(selector, etch_commit_selector, SELECTOR_SIZE) == 0;
}

bool etch_terms_is_sweep(const struct etch_terms *terms, const struct etch_tx *tx)
{
	return (terms->flags & ETCH_POLICY_RETIRED) != 0 && is_bare_call(tx, terms->owner, 0);
}

static bool is_too_large(const struct etch_tx *tx)
{
	struct etch_signature longest = {.r = {0xff}, .s = {0xff}, .recovery = 1};
	size_t body = tx->data.size + tx->access_list.size + tx->authorizations.size;

	return body > ETCH_TX_SIZE_MAX - FIELDS_SIZE_MAX &&
	       etch_tx_size(tx, &longest) > ETCH_TX_SIZE_MAX;
}

int etch_policy_check(const struct etch_policy *policy, struct etch_u256 *cost,
		      const struct etch_tx *tx, const uint8_t selector[4])
{
	const struct etch_terms *terms = &policy->terms;
	bool sweep = etch_terms_is_sweep(terms, tx);

	if (etch_tx_validate(tx) != 0) {
		return -EINVAL;
	}

	bool allowed = sweep || is_commit(terms, tx, selector) ||
		       (names_call(policy, tx, selector) && names_every_delegate(policy, tx) &&
			etch_u256_compare(&tx->value, &policy->max_value) <= 0);

	if (!allowed || tx->chain_id != terms->chain_id) {
		return -EPERM;
	}
	if (is_too_large(tx)) {
		return -EMSGSIZE;
	}

	/* What goes back to the owner is not spent. */
	bool affordable = etch_u256_multiply(cost, &tx->fee, tx->gas_limit) &&
			  etch_u256_compare(cost, &terms->max_fee) <= 0 &&
			  (sweep || etch_u256_add(cost, cost, &tx->value)) &&
			  etch_u256_compare(cost, &terms->budget) <= 0;

	return affordable ? 0 : -ERANGE;
}
