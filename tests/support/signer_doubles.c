#include "signer_doubles.h"

#include "etch_test.h"

#include <etch/digests.h>

#include <errno.h>

/* Returns the item's place in the index, or the count if it is not there. */
static size_t find(const struct test_vault *vault, size_t *offset, uint8_t item)
{
	size_t place = 0;

	for (*offset = 0; place < vault->count && vault->index[place].item != item; place++) {
		*offset += vault->index[place].size;
	}
	return place;
}

static int vault_get(void *context, uint8_t *out, size_t capacity, uint8_t item)
{
	const struct test_vault *vault = context;
	size_t offset;
	size_t place = find(vault, &offset, item);

	if (vault->read_error != 0) {
		return vault->read_error;
	}
	if (place == vault->count) {
		return -ENOENT;
	}
	if (vault->index[place].size > capacity) {
		return -EMSGSIZE;
	}
	memcpy(out, &vault->bytes[offset], vault->index[place].size);
	return vault->index[place].size;
}

void test_vault_remove(struct test_vault *vault, uint8_t item)
{
	size_t offset;
	size_t place = find(vault, &offset, item);

	if (place < vault->count) {
		size_t end = offset + vault->index[place].size;

		memmove(&vault->bytes[offset], &vault->bytes[end], sizeof(vault->bytes) - end);
		memmove(&vault->index[place], &vault->index[place + 1],
			(--vault->count - place) * sizeof(vault->index[0]));
	}
}

static int vault_set(void *context, uint8_t item, const uint8_t *bytes, size_t size)
{
	struct test_vault *vault = context;
	bool cut = ++vault->writes >= vault->cut_at && vault->cut_at != 0;
	size_t offset;

	if (cut && !(vault->cut_write_lands && vault->writes == vault->cut_at)) {
		return -EIO;
	}
	test_vault_remove(vault, item);

	size_t place = find(vault, &offset, item);

	if (place == TEST_VAULT_ITEMS || size > sizeof(vault->bytes) - offset) {
		return -ENOSPC;
	}
	vault->index[place].item = item;
	vault->index[place].size = (uint16_t)size;
	vault->count++;
	memcpy(&vault->bytes[offset], bytes, size);
	return cut ? -EIO : 0;
}

void test_vault_init(struct test_vault *vault)
{
	memset(vault, 0, sizeof(*vault));
	vault->vault = (struct etch_vault){vault_get, vault_set, vault, .secret = true};
}

static uint64_t clock_now(void *context)
{
	return ((const struct test_clock *)context)->now_ms;
}

void test_clock_init(struct test_clock *clock)
{
	*clock = (struct test_clock){.clock = {clock_now, clock}};
}

static int entropy_fill(void *context, uint8_t *out, size_t size)
{
	struct test_entropy *entropy = context;

	if (entropy->next != NULL) {
		memcpy(out, entropy->next, size);
		entropy->next = NULL;
	} else {
		test_random_bytes(&entropy->state, out, size);
	}
	return entropy->error;
}

void test_entropy_init(struct test_entropy *entropy, uint64_t seed)
{
	*entropy = (struct test_entropy){.entropy = {entropy_fill, entropy, .genuine = true},
					 .state = seed};
}

void test_signer_init(struct test_signer *device, uint64_t seed)
{
	test_vault_init(&device->vault);
	test_entropy_init(&device->entropy, seed);
	device->unhedged = false;
	test_signer_restart(device);
}

void test_signer_restart(struct test_signer *device)
{
	struct etch_guard_config config = {
		.vault = &device->vault.vault,
		.clock = &device->clock.clock,
		.entropy = device->unhedged ? NULL : &device->entropy.entropy,
	};

	device->vault.cut_at = 0;
	test_clock_init(&device->clock);
	etch_software_key_open(&device->key, &config.key, config.vault, &device->entropy.entropy);
	etch_guard_open(&device->guard, &device->signer, &config);
}

void test_policy_init(struct etch_policy *policy)
{
	*policy = (struct etch_policy){.format = 1, .terms = {.version = 1, .chain_id = 31337}};
	etch_u256_set(&policy->terms.max_fee, 1000000000000000000);
	etch_u256_multiply(&policy->terms.budget, &policy->terms.max_fee, 1000000);
	policy->refill = policy->terms.budget;
}

static void put_list(struct etch_rlp_writer *writer, struct etch_span items)
{
	size_t start = writer->size;

	etch_rlp_put_raw(writer, items.bytes, items.size);
	etch_rlp_end_list(writer, start);
}

size_t test_policy_encode(uint8_t out[ETCH_POLICY_SIZE_MAX], const struct etch_policy *policy)
{
	const struct etch_terms *terms = &policy->terms;
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(out, ETCH_POLICY_SIZE_MAX);

	etch_rlp_put_u64(&writer, policy->format);
	etch_rlp_put_u64(&writer, terms->version);
	etch_rlp_put_u64(&writer, terms->chain_id);
	etch_rlp_put_bytes(&writer, terms->notary, sizeof(terms->notary));
	etch_rlp_put_bytes(&writer, terms->owner, sizeof(terms->owner));
	etch_rlp_put_bytes(&writer, terms->relay, sizeof(terms->relay));
	etch_rlp_put_u256(&writer, &policy->max_value);
	etch_rlp_put_u256(&writer, &terms->max_fee);
	etch_rlp_put_u256(&writer, &terms->budget);
	etch_rlp_put_u256(&writer, &policy->refill);
	put_list(&writer, policy->calls);
	put_list(&writer, policy->domains);
	put_list(&writer, policy->delegates);
	etch_rlp_put_u64(&writer, terms->flags);
	if (policy->format > 1) {
		etch_rlp_put_bytes(&writer, terms->aggregator,
				   etch_terms_has_aggregator(terms) ? ETCH_ADDRESS_SIZE : 0);
	}
	etch_rlp_end_list(&writer, 0);
	return writer.overflow ? 0 : writer.size;
}

void test_commit_tx(struct etch_tx *out, uint64_t nonce)
{
	static uint8_t calldata[4 + 2 * 32];

	memcpy(calldata, etch_commit_selector, sizeof(etch_commit_selector));
	*out = (struct etch_tx){
		.type = ETCH_TX_EIP1559,
		.chain_id = 31337,
		.nonce = nonce,
		.gas_limit = 30000,
		.data = {.bytes = calldata, .size = sizeof(calldata)},
	};
	etch_u256_set(&out->tip, 1000000000);
	etch_u256_set(&out->fee, 2000000000);
}

static struct etch_secp256k1 *curve(void)
{
	static struct etch_secp256k1 context;
	static bool seeded;

	if (!seeded) {
		etch_secp256k1_seed(&context, (const uint8_t[32]){1});
		seeded = true;
	}
	return &context;
}

void test_address_of(uint8_t out[ETCH_ADDRESS_SIZE], const uint8_t key[32])
{
	uint8_t public_key[64];

	etch_secp256k1_public_key(curve(), public_key, key);
	etch_address_from_public_key(out, public_key);
}

static void sign(uint8_t out[65], const uint8_t key[32], const uint8_t digest[32])
{
	struct etch_signature signature;

	etch_secp256k1_sign(curve(), &signature, digest, key, NULL);
	etch_signature_pack(out, &signature);
	out[64] = signature.recovery;
}

void test_sign_notice(uint8_t out[65], const uint8_t key[32], const char *purpose,
		      const uint8_t device[ETCH_ADDRESS_SIZE], const uint8_t *body, size_t size)
{
	uint8_t digest[32];

	etch_address_notice_digest(digest, purpose, device, body, size);
	sign(out, key, digest);
}

void test_sign_time(uint8_t out[65], const uint8_t key[32], const uint8_t device[ETCH_ADDRESS_SIZE],
		    const uint8_t challenge[ETCH_TIME_CHALLENGE_SIZE], uint64_t unix_ms)
{
	uint8_t digest[32];

	etch_clock_digest(digest, device, challenge, unix_ms);
	sign(out, key, digest);
}

void test_sign_update(uint8_t out[65], const uint8_t key[32],
		      const uint8_t device[ETCH_ADDRESS_SIZE], const uint8_t *policy, size_t size)
{
	struct etch_policy parsed;
	uint8_t digest[32] = {0};

	if (etch_policy_parse(&parsed, policy, size) == 0) {
		etch_policy_update_digest(digest, device, &parsed,
					  (struct etch_span){policy, size});
	}
	sign(out, key, digest);
}
