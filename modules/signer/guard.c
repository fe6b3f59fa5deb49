/*
 * Every path to a signature. Each asks the policy twice, before and after it makes the digest, so
 * that one skipped instruction cannot turn a refusal into a signature.
 */
#include "guard_account.h"

#include <etch/digests.h>
#include <etch/error.h>
#include <etch/wipe.h>

#include <errno.h>
#include <string.h>

#define SELECTOR_SIZE 4

/* Streamed calldata could show one selector to the policy and another to the hash. */
struct pinned_tx {
	struct etch_tx tx;
	const struct etch_data *source;
	uint8_t selector[SELECTOR_SIZE];
};

static int read_pinned(void *context, uint8_t *out, size_t offset, size_t size)
{
	const struct pinned_tx *pinned = context;

	for (; size > 0 && offset < SELECTOR_SIZE; size--) {
		*out++ = pinned->selector[offset++];
	}
	return etch_data_read(pinned->source, out, offset, size);
}

static int pin(struct pinned_tx *pinned, const struct etch_tx *tx)
{
	pinned->tx = *tx;
	pinned->source = &tx->data;
	if (tx->data.read != NULL) {
		pinned->tx.data.read = read_pinned;
		pinned->tx.data.context = pinned;
	}
	memset(pinned->selector, 0, SELECTOR_SIZE);
	return etch_data_read(&tx->data, pinned->selector, 0,
			      tx->data.size < SELECTOR_SIZE ? tx->data.size : SELECTOR_SIZE);
}

static int load_to_sign(struct etch_guard *guard)
{
	RETURN_IF_ERROR(etch_guard_load(guard));
	if (guard->development && !etch_chain_is_for_testing(guard->policy.terms.chain_id)) {
		return -EPERM;
	}
	return 0;
}

/* Whatever the backend, s ends low and the recovery id known. */
static int normalise(const struct etch_guard *guard, struct etch_signature *signature,
		     const uint8_t digest[32])
{
	int error = etch_secp256k1_fold(signature);

	if (error == 0 && signature->recovery == ETCH_RECOVERY_UNKNOWN) {
		error = etch_secp256k1_find_recovery(signature, digest, guard->public_key);
	}
	return error == 0 && signature->recovery <= 1 ? 0 : -EIO;
}

static int sign_digest(struct etch_guard *guard, struct etch_signature *out,
		       const uint8_t digest[32])
{
	const struct etch_key *key = &guard->config.key;
	const struct etch_entropy *entropy = key->ops->in_element ? NULL : guard->config.entropy;
	uint8_t extra[32];
	int error = entropy == NULL ? 0 : entropy->fill(entropy->context, extra, sizeof(extra));

	if (error == 0) {
		error = key->ops->sign(key->context, out, digest, entropy == NULL ? NULL : extra);
	}
	etch_wipe(extra, sizeof(extra));
	if (error == 0) {
		error = normalise(guard, out, digest);
	}
	if (error != 0) {
		/* A faulty signature can give away the key. */
		etch_wipe(out, sizeof(*out));
	}
	if (error == -EFAULT) {
		/* The backend will load its key again, so compare that with the address again. */
		guard->loaded = false;
	}
	return error == -ENOENT ? -ENODEV : error;
}

static int judge(struct etch_guard *guard, struct pinned_tx *pinned, struct etch_u256 *cost,
		 const struct etch_tx *tx)
{
	RETURN_IF_ERROR(load_to_sign(guard));
	RETURN_IF_ERROR(pin(pinned, tx));
	return etch_policy_check(&guard->policy, cost, &pinned->tx, pinned->selector);
}

static int check(void *context, const struct etch_tx *tx)
{
	struct pinned_tx pinned;
	struct etch_u256 cost;

	return judge(context, &pinned, &cost, tx);
}

struct hashed_tx {
	uint8_t digest[32];
	uint8_t selector[SELECTOR_SIZE];
};

/* These two are not inlined, so that their stack is free again for the signature. */
static __attribute__((noinline)) int judge_and_hash(struct etch_guard *guard, struct hashed_tx *out,
						    struct etch_keccak *begun,
						    const struct etch_tx *tx)
{
	struct pinned_tx pinned;
	struct etch_u256 cost;

	RETURN_IF_ERROR(judge(guard, &pinned, &cost, tx));
	memcpy(out->selector, pinned.selector, SELECTOR_SIZE);
	return begun != NULL ? etch_tx_hash_finish(begun, out->digest, &pinned.tx)
			     : etch_tx_hash(out->digest, &pinned.tx, NULL);
}

static __attribute__((noinline)) int judge_and_reserve(struct etch_guard *guard,
						       const struct etch_tx *tx,
						       const uint8_t selector[SELECTOR_SIZE])
{
	struct etch_u256 cost;

	RETURN_IF_ERROR(load_to_sign(guard));
	RETURN_IF_ERROR(etch_policy_check(&guard->policy, &cost, tx, selector));
	return etch_budget_reserve(&guard->budget, tx->nonce, &cost);
}

int etch_guard_finish_tx(struct etch_guard *guard, struct etch_signature *out,
			 struct etch_keccak *hash, const struct etch_tx *tx)
{
	struct hashed_tx hashed = {0};

	RETURN_IF_ERROR(judge_and_hash(guard, &hashed, hash, tx));
	RETURN_IF_ERROR(judge_and_reserve(guard, tx, hashed.selector));
	return sign_digest(guard, out, hashed.digest);
}

static int sign_tx(void *context, struct etch_signature *out, const struct etch_tx *tx)
{
	return etch_guard_finish_tx(context, out, NULL, tx);
}

static int allow_commitment(struct etch_guard *guard)
{
	RETURN_IF_ERROR(load_to_sign(guard));
	return etch_terms_has_aggregator(&guard->policy.terms) ? 0 : -EPERM;
}

static int sign_commitment(void *context, struct etch_signature *out,
			   const uint8_t commitment[ETCH_COMMITMENT_SIZE])
{
	struct etch_guard *guard = context;
	uint8_t digest[32] = {0};

	RETURN_IF_ERROR(allow_commitment(guard));
	etch_commitment_digest(digest, &guard->policy.terms, commitment);
	RETURN_IF_ERROR(allow_commitment(guard));
	return sign_digest(guard, out, digest);
}

static int tick(void *context)
{
	struct etch_guard *guard = context;

	RETURN_IF_ERROR(etch_guard_load_stored(guard));
	return etch_budget_tick(&guard->budget);
}

static int challenge(void *context, uint8_t out[ETCH_TIME_CHALLENGE_SIZE])
{
	struct etch_guard *guard = context;

	RETURN_IF_ERROR(etch_guard_load_stored(guard));
	RETURN_IF_ERROR(etch_budget_challenge(&guard->budget, guard->config.entropy));
	memcpy(out, guard->budget.challenge, ETCH_TIME_CHALLENGE_SIZE);
	return 0;
}

static int refill(void *context, const struct etch_signed_time *time)
{
	struct etch_guard *guard = context;
	uint8_t digest[32] = {0};

	RETURN_IF_ERROR(etch_guard_load_stored(guard));
	etch_clock_digest(digest, guard->account.address, guard->budget.challenge, time->relay_ms);
	if (!guard->budget.has_challenge ||
	    !etch_address_signed(guard->policy.terms.relay, digest, time->signature)) {
		return -EPERM;
	}
	etch_budget_credit(&guard->budget, time);
	return 0;
}

static int allow_message(struct etch_guard *guard)
{
	RETURN_IF_ERROR(load_to_sign(guard));
	return (guard->policy.terms.flags & ETCH_POLICY_MESSAGES) != 0 ? 0 : -EPERM;
}

int etch_guard_start_message(struct etch_guard *guard, struct etch_keccak *hash, size_t size)
{
	etch_message_hash_start(hash, size);
	return allow_message(guard);
}

int etch_guard_finish_message(struct etch_guard *guard, struct etch_signature *out,
			      struct etch_keccak *hash)
{
	uint8_t digest[32];
	int error = allow_message(guard);

	etch_keccak_final(hash, digest);
	RETURN_IF_ERROR(error);
	return sign_digest(guard, out, digest);
}

static int sign_message(void *context, struct etch_signature *out, const struct etch_data *message)
{
	struct etch_keccak hash;

	RETURN_IF_ERROR(etch_guard_start_message(context, &hash, message->size));
	RETURN_IF_ERROR(etch_data_absorb(&hash, message));
	return etch_guard_finish_message(context, out, &hash);
}

static int allow_domain(struct etch_guard *guard, const uint8_t domain[32])
{
	RETURN_IF_ERROR(load_to_sign(guard));
	return etch_policy_names_domain(&guard->policy, domain) ? 0 : -EPERM;
}

static int sign_typed(void *context, struct etch_signature *out, const uint8_t domain[32],
		      const uint8_t struct_hash[32])
{
	uint8_t digest[32] = {0};

	RETURN_IF_ERROR(allow_domain(context, domain));
	etch_typed_digest(digest, domain, struct_hash);
	RETURN_IF_ERROR(allow_domain(context, domain));
	return sign_digest(context, out, digest);
}

static int allow_authorization(struct etch_guard *guard,
			       const struct etch_authorization *authorization)
{
	RETURN_IF_ERROR(load_to_sign(guard));
	if (authorization->chain_id != guard->policy.terms.chain_id ||
	    !etch_policy_names_delegate(&guard->policy, authorization->delegate)) {
		return -EPERM;
	}
	return 0;
}

static int sign_authorization(void *context, struct etch_signature *out,
			      const struct etch_authorization *authorization)
{
	uint8_t digest[32] = {0};

	RETURN_IF_ERROR(allow_authorization(context, authorization));
	etch_authorization_digest(digest, authorization);
	RETURN_IF_ERROR(allow_authorization(context, authorization));
	return sign_digest(context, out, digest);
}

static int sign_notice(struct etch_guard *guard, struct etch_signature *out, const char *purpose,
		       const uint8_t *body, size_t size)
{
	uint8_t digest[32];

	RETURN_IF_ERROR(load_to_sign(guard));
	etch_address_notice_digest(digest, purpose, guard->account.address, body, size);
	return sign_digest(guard, out, digest);
}

static int vouch(void *context, struct etch_signature *out, const uint8_t tls_key[65])
{
	return sign_notice(context, out, "Etch TLS key v1\n", tls_key, 65);
}

static int sign_uplink(void *context, struct etch_signature *out, const uint8_t hash[32])
{
	return sign_notice(context, out, "Etch uplink v1\n", hash, 32);
}

void etch_guard_open(struct etch_guard *guard, struct etch_signer *out,
		     const struct etch_guard_config *config)
{
	static const struct etch_signer_ops ops = {
		.provision = etch_guard_provision,
		.identity = etch_guard_identity,
		.update_policy = etch_guard_update_policy,
		.check = check,
		.sign_tx = sign_tx,
		.sign_commitment = sign_commitment,
		.tick = tick,
		.sign_message = sign_message,
		.sign_typed = sign_typed,
		.sign_authorization = sign_authorization,
		.vouch = vouch,
		.sign_uplink = sign_uplink,
		.stored_identity = etch_guard_stored_identity,
		.challenge = challenge,
		.refill = refill,
	};

	memset(guard, 0, sizeof(*guard));
	guard->config = *config;
	guard->budget.vault = config->vault;
	guard->budget.clock = config->clock;
	guard->budget.policy = &guard->policy;
	/* Time counts from now, so that opening again earns nothing twice. */
	guard->budget.refilled_ms = config->clock->now_ms(config->clock->context);
	guard->budget.saved_ms = guard->budget.refilled_ms;
	*out = (struct etch_signer){
		.backend = config->key.ops->name, .ops = &ops, .context = guard};
}
