#include "guard_account.h"

#include "vault_items.h"

#include <etch/checksum.h>
#include <etch/digests.h>
#include <etch/error.h>

#include <errno.h>
#include <string.h>

#define ACCOUNT_HEADER_SIZE (ETCH_VAULT_ITEM_MAX - ETCH_POLICY_SIZE_MAX)

/* Far apart, so that no flipped bit makes a production key. */
#define ORIGIN_DEVELOPMENT 0x00
#define ORIGIN_PRODUCTION  0xa5

static bool key_is_exposed(const struct etch_guard_config *config)
{
	return config->key.predictable || !(config->key.ops->in_element || config->vault->secret);
}

static bool entropy_is_weak(const struct etch_guard_config *config)
{
	return !config->key.ops->in_element &&
	       (config->entropy == NULL || !config->entropy->genuine);
}

static int write_origin(struct etch_guard *guard)
{
	const struct etch_vault *vault = guard->config.vault;
	const uint8_t origin[] = {VAULT_FORMAT,
				  guard->development ? ORIGIN_DEVELOPMENT : ORIGIN_PRODUCTION};

	return vault->set(vault->context, VAULT_ORIGIN, origin, sizeof(origin));
}

/* For a key that exists. One that has ever lain exposed stays a development key. */
static int load_origin(struct etch_guard *guard)
{
	const struct etch_guard_config *config = &guard->config;
	uint8_t origin[2];
	int size = config->vault->get(config->vault->context, origin, sizeof(origin), VAULT_ORIGIN);

	if (size == -ENOENT) {
		/* Only a chip of its own vouches for a key that we did not see made. */
		guard->development = !config->key.ops->in_element || key_is_exposed(config);
		return write_origin(guard);
	}
	if (size != (int)sizeof(origin) || origin[0] != VAULT_FORMAT) {
		return size < 0 ? size : -ENOTSUP;
	}
	guard->development = origin[1] != ORIGIN_PRODUCTION;
	if (!guard->development && key_is_exposed(config)) {
		guard->development = true;
		return write_origin(guard);
	}
	return 0;
}

static int load_policy(struct etch_guard *guard)
{
	const struct etch_vault *vault = guard->config.vault;
	int size = vault->get(vault->context, (uint8_t *)&guard->account, sizeof(guard->account),
			      VAULT_ACCOUNT);

	if (size < ACCOUNT_HEADER_SIZE || guard->account.format != VAULT_FORMAT) {
		return size < 0 ? size : -ENOTSUP;
	}
	guard->policy_size = (uint16_t)(size - ACCOUNT_HEADER_SIZE);

	int error = etch_policy_parse(&guard->policy, guard->account.policy, guard->policy_size);

	return error == 0 ? 0 : -ENOTSUP;
}

static int read_public_key(struct etch_guard *guard, uint8_t address[ETCH_ADDRESS_SIZE])
{
	const struct etch_key *key = &guard->config.key;

	RETURN_IF_ERROR(key->ops->public_key(key->context, guard->public_key));
	etch_address_from_public_key(address, guard->public_key);
	return 0;
}

static int check_key(struct etch_guard *guard)
{
	uint8_t address[ETCH_ADDRESS_SIZE];
	int error = read_public_key(guard, address);

	if (error == -ENOENT ||
	    (error == 0 && memcmp(address, guard->account.address, sizeof(address)) != 0)) {
		return -ENODEV;
	}
	guard->key_is_checked = error == 0;
	return error;
}

static uint32_t policy_checksum(const struct etch_guard *guard)
{
	size_t size = guard->policy_size < ETCH_POLICY_SIZE_MAX ? guard->policy_size
								: ETCH_POLICY_SIZE_MAX;

	return etch_checksum(&guard->policy, sizeof(guard->policy)) +
	       etch_checksum(&guard->account, ACCOUNT_HEADER_SIZE + size);
}

/* A policy that has changed in RAM is read from the vault again. */
int etch_guard_load_stored(struct etch_guard *guard)
{
	if (guard->loaded && guard->checksum == policy_checksum(guard)) {
		return 0;
	}

	guard->loaded = false;
	guard->key_is_checked = false;
	RETURN_IF_ERROR(load_policy(guard));
	RETURN_IF_ERROR(load_origin(guard));
	RETURN_IF_ERROR(etch_budget_load(&guard->budget));
	guard->checksum = policy_checksum(guard);
	guard->loaded = true;
	return 0;
}

int etch_guard_load(struct etch_guard *guard)
{
	RETURN_IF_ERROR(etch_guard_load_stored(guard));
	return guard->key_is_checked ? 0 : check_key(guard);
}

/* A write that failed may have landed, so after one the vault is read again. */
static int write_policy(struct etch_guard *guard, const uint8_t *policy, size_t size)
{
	const struct etch_vault *vault = guard->config.vault;

	guard->account.format = VAULT_FORMAT;
	guard->policy_size = (uint16_t)size;
	memcpy(guard->account.policy, policy, size);

	guard->loaded = false;
	RETURN_IF_ERROR(vault->set(vault->context, VAULT_ACCOUNT, (const uint8_t *)&guard->account,
				   ACCOUNT_HEADER_SIZE + size));
	RETURN_IF_ERROR(etch_policy_parse(&guard->policy, guard->account.policy, size));
	guard->checksum = policy_checksum(guard);
	guard->loaded = true;
	return 0;
}

static int make_or_adopt_key(struct etch_guard *guard, uint64_t chain_id)
{
	const struct etch_guard_config *config = &guard->config;
	int error = read_public_key(guard, guard->account.address);
	bool absent = error == -ENOENT;

	if (absent) {
		guard->development = key_is_exposed(config) || entropy_is_weak(config);
	} else {
		RETURN_IF_ERROR(error);
		RETURN_IF_ERROR(load_origin(guard));
	}
	if (guard->development && !etch_chain_is_for_testing(chain_id)) {
		return -EPERM;
	}
	if (!absent) {
		return 0;
	}

	/* The mark goes first, so that no power cut leaves a key without one. */
	RETURN_IF_ERROR(write_origin(guard));
	RETURN_IF_ERROR(config->key.ops->generate(config->key.context));
	return read_public_key(guard, guard->account.address);
}

int etch_guard_provision(void *context, const uint8_t *policy, size_t size)
{
	struct etch_guard *guard = context;
	struct etch_policy wanted;

	if (etch_policy_parse(&wanted, policy, size) != 0) {
		return -EINVAL;
	}

	int error = etch_guard_load(guard);

	if (error == 0) {
		bool same = size == guard->policy_size &&
			    memcmp(policy, guard->account.policy, size) == 0;

		return same ? 0 : -EEXIST;
	}
	if (error != -ENOENT) {
		return error;
	}
	RETURN_IF_ERROR(make_or_adopt_key(guard, wanted.terms.chain_id));
	RETURN_IF_ERROR(etch_budget_create(&guard->budget));
	guard->key_is_checked = true;
	return write_policy(guard, policy, size);
}

static enum etch_protection protection(const struct etch_guard_config *config)
{
	if (config->isolated) {
		return ETCH_PROTECTION_ISOLATED;
	}
	if (config->key.ops->in_element) {
		return ETCH_PROTECTION_ELEMENT;
	}
	return config->vault->secret ? ETCH_PROTECTION_AT_REST : ETCH_PROTECTION_NONE;
}

int etch_guard_stored_identity(void *context, struct etch_identity *out)
{
	struct etch_guard *guard = context;

	RETURN_IF_ERROR(etch_guard_load_stored(guard));
	memcpy(out->address, guard->account.address, sizeof(out->address));
	out->terms = guard->policy.terms;
	out->protection = protection(&guard->config);
	out->development = guard->development;
	return 0;
}

int etch_guard_identity(void *context, struct etch_identity *out)
{
	RETURN_IF_ERROR(etch_guard_load(context));
	return etch_guard_stored_identity(context, out);
}

static int allow_update(struct etch_guard *guard, struct etch_u256 *refill, const uint8_t *policy,
			size_t size, const uint8_t signature[65])
{
	const struct etch_terms *current = &guard->policy.terms;
	struct etch_policy next;
	uint8_t digest[32];

	RETURN_IF_ERROR(etch_guard_load(guard));
	RETURN_IF_ERROR(etch_policy_parse(&next, policy, size));
	if (next.terms.version <= current->version) {
		return -EALREADY;
	}
	etch_policy_update_digest(digest, guard->account.address, &next,
				  (struct etch_span){policy, size});
	if (next.terms.chain_id != current->chain_id ||
	    !etch_address_signed(current->owner, digest, signature)) {
		return -EPERM;
	}
	*refill = next.refill;
	return 0;
}

int etch_guard_update_policy(void *context, const uint8_t *policy, size_t size,
			     const uint8_t signature[65])
{
	struct etch_guard *guard = context;
	struct etch_u256 refill;

	RETURN_IF_ERROR(allow_update(guard, &refill, policy, size, signature));
	RETURN_IF_ERROR(etch_budget_end_rate(&guard->budget, &refill));
	/* Again, so that one skipped instruction cannot let a stranger's policy in. */
	RETURN_IF_ERROR(allow_update(guard, &refill, policy, size, signature));
	return write_policy(guard, policy, size);
}
