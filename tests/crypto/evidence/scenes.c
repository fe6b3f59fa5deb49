/* A whole signer, and the requests that glitches.py disturbs. It reads and writes the globals. */
#include <etch/stm32_pka.h>

#include "../../../modules/signer/stm32_pka/pka_registers.h"
#include "signer_doubles.h"

#include <string.h>

enum request {
	COMMIT,
	PKA_DIGEST,
	/* The policy refuses all of these. */
	OTHER_CHAIN,
	OTHER_CONTRACT,
	OTHER_SELECTOR,
	WITH_VALUE,
	HIGH_FEE,
	OVER_BUDGET,
	MESSAGE,
	TYPED,
	AUTHORIZATION,
	STRANGERS_POLICY,
};

int scene_provision(const uint8_t key[32]);
void scene_restart(void);
void scene_prepare(enum request request, uint32_t nonce);
int scene_request(enum request request);
uint32_t scene_policy_version(void);
void scene_pka_works(void *context, uint32_t limit_ms);

struct etch_software_key scene_software;
struct etch_stm32_pka scene_pka;
struct etch_guard scene_guard;
struct etch_signature scene_signature;
uint8_t scene_digest[32];
/* Every draw of entropy, as from a source that is stuck and that the attacker knows. */
uint8_t scene_entropy[32];
uint32_t scene_pka_memory[V1_RAM_END / 4];

static struct test_vault vault;
static struct test_clock clock;
static struct etch_signer signer;
static struct etch_key pka_key;
static struct etch_policy policy;
static struct etch_tx tx;
static uint8_t calldata[4 + 2 * 32];
static uint8_t encoded[ETCH_POLICY_SIZE_MAX];
static size_t encoded_size;
static uint8_t strangers_signature[65];

static int fill(void *context, uint8_t *out, size_t size)
{
	(void)context;
	memcpy(out, scene_entropy, size);
	return 0;
}

static const struct etch_entropy entropy = {.fill = fill, .genuine = true};

static uint32_t pka_read(void *context, uint32_t offset)
{
	(void)context;
	return offset == REG_STATUS ? EVENT_DONE : scene_pka_memory[offset / 4];
}

static void pka_write(void *context, uint32_t offset, uint32_t value)
{
	(void)context;
	scene_pka_memory[offset / 4] = value;
}

static int pka_acquire(void *context)
{
	(void)context;
	return 0;
}

static void pka_release(void *context)
{
	(void)context;
}

/* The campaign plays the peripheral when this is called. */
void scene_pka_works(void *context, uint32_t limit_ms)
{
	(void)context;
	(void)limit_ms;
}

static const struct etch_pka_bus bus = {
	.version = ETCH_PKA_V1,
	.registers = {.read = pka_read, .write = pka_write},
	.acquire = pka_acquire,
	.release = pka_release,
	.wait = scene_pka_works,
};

void scene_restart(void)
{
	struct etch_guard_config config = {
		.vault = &vault.vault, .clock = &clock.clock, .entropy = &entropy};

	test_clock_init(&clock);
	etch_software_key_open(&scene_software, &config.key, &vault.vault, &entropy);
	etch_guard_open(&scene_guard, &signer, &config);
	scene_pka =
		(struct etch_stm32_pka){.bus = &bus, .vault = &vault.vault, .entropy = &entropy};
	pka_key = etch_stm32_pka_key(&scene_pka);
}

/* The budget has room for two transactions at the highest fee. */
int scene_provision(const uint8_t key[32])
{
	test_vault_init(&vault);
	scene_restart();
	test_policy_init(&policy);
	etch_u256_multiply(&policy.terms.budget, &policy.terms.max_fee, 2);
	memset(policy.terms.notary, 0xc0, sizeof(policy.terms.notary));
	memset(policy.terms.owner, 0x0e, sizeof(policy.terms.owner));
	memcpy(scene_entropy, key, 32);
	return signer.ops->provision(signer.context, encoded, test_policy_encode(encoded, &policy));
}

static void spend_the_budget(void)
{
	etch_u256_divide(&tx.fee, &policy.terms.max_fee, tx.gas_limit);
	for (int i = 0; i < 2; i++, tx.nonce++) {
		signer.ops->sign_tx(signer.context, &scene_signature, &tx);
	}
}

static void forge_a_policy(void)
{
	static const uint8_t stranger[32] = {7};
	struct etch_identity identity;

	signer.ops->identity(signer.context, &identity);
	policy.terms.version++;
	encoded_size = test_policy_encode(encoded, &policy);
	test_sign_notice(strangers_signature, stranger, "Etch policy v1\n", identity.address,
			 encoded, encoded_size);
}

/* Each forbidden transaction differs from a commit in one bit, or in its fee. */
void scene_prepare(enum request request, uint32_t nonce)
{
	test_commit_tx(&tx, nonce);
	memcpy(tx.to, policy.terms.notary, sizeof(tx.to));
	memcpy(calldata, tx.data.bytes, sizeof(calldata));
	tx.data.bytes = calldata;
	tx.chain_id ^= request == OTHER_CHAIN;
	tx.to[9] ^= request == OTHER_CONTRACT;
	calldata[2] ^= request == OTHER_SELECTOR;
	tx.value.bytes[28] ^= request == WITH_VALUE;
	if (request == HIGH_FEE) {
		etch_u256_divide(&tx.fee, &policy.terms.budget, tx.gas_limit);
	} else if (request == OVER_BUDGET) {
		spend_the_budget();
	} else if (request == STRANGERS_POLICY) {
		forge_a_policy();
	}
	etch_tx_hash(scene_digest, &tx, NULL);
	memset(&scene_signature, 0, sizeof(scene_signature));
}

int scene_request(enum request request)
{
	static const struct etch_data message = {.bytes = calldata, .size = sizeof(calldata)};
	static const struct etch_authorization authorization = {.chain_id = 31337};
	struct etch_signature *out = &scene_signature;

	switch (request) {
	case PKA_DIGEST:
		return pka_key.ops->sign(pka_key.context, out, scene_digest, scene_entropy);
	case MESSAGE:
		return signer.ops->sign_message(signer.context, out, &message);
	case TYPED:
		return signer.ops->sign_typed(signer.context, out, calldata, scene_digest);
	case AUTHORIZATION:
		return signer.ops->sign_authorization(signer.context, out, &authorization);
	case STRANGERS_POLICY:
		return signer.ops->update_policy(signer.context, encoded, encoded_size,
						 strangers_signature);
	default:
		return signer.ops->sign_tx(signer.context, out, &tx);
	}
}

uint32_t scene_policy_version(void)
{
	struct etch_identity identity = {0};

	signer.ops->identity(signer.context, &identity);
	return identity.terms.version;
}
