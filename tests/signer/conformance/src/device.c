#include "device.h"

#include "etch_test.h"

#include <errno.h>

#ifdef CONFIG_ETCH_SIGNER_GUARD
#include <etch/zephyr_signer.h>
#endif

#define TIMES_4(byte)  byte, byte, byte, byte
#define TIMES_20(byte) TIMES_4(byte), TIMES_4(byte), TIMES_4(byte), TIMES_4(byte), TIMES_4(byte)
#define TIMES_32(byte) TIMES_20(byte), TIMES_4(byte), TIMES_4(byte), TIMES_4(byte)

const uint8_t conformance_key[32] = {TIMES_32(0x46)};
const uint8_t owner_key[32] = {TIMES_32(0x07)};

struct conformance_device device;

static struct etch_vault storage;

static void open_storage(void)
{
#ifdef CONFIG_ETCH_SIGNER_GUARD
	CHECK_OK(etch_zephyr_vault_open(&storage));
#else
	static struct test_vault ram;

	if (storage.get == NULL) {
		test_vault_init(&ram);
		storage = ram.vault;
	}
#endif
}

static int faulty_set(void *context, uint8_t item, const uint8_t *bytes, size_t size)
{
	return device.vault_error != 0 ? device.vault_error
				       : storage.set(context, item, bytes, size);
}

static struct test_entropy entropy;
static struct test_clock running_time;

static void open_guard(void)
{
	static struct etch_vault vault;
	static struct etch_guard guard;
	struct etch_guard_config config = {.vault = &vault, .clock = &running_time.clock};

	open_storage();
	vault = storage;
	vault.set = faulty_set;
	test_clock_init(&running_time);
	test_entropy_init(&entropy, entropy.state);
	CHECK_OK(conformance_backend.open_key(&config.key, &vault, &entropy.entropy));
	etch_guard_open(&guard, &device.signer, &config);
}

void conformance_policy(struct etch_policy *out)
{
	static const uint8_t calls[] = {
		0xda, 0x94, TIMES_20(CONTRACT), 0x84, 1,    2,    3,    4,
		0xd6, 0x94, TIMES_20(CONTRACT), 0x80, 0xc2, 0x80, 0x80,
	};
	static const uint8_t domains[] = {0xa0, TIMES_32(DOMAIN)};
	static const uint8_t delegates[] = {0x94, TIMES_20(DELEGATE)};

	test_policy_init(out);
	memset(out->terms.notary, NOTARY, ETCH_ADDRESS_SIZE);
	test_address_of(out->terms.owner, owner_key);
	out->terms.flags = ETCH_POLICY_MESSAGES;
	etch_u256_set(&out->max_value, MAX_VALUE);
	out->calls = (struct etch_span){calls, sizeof(calls)};
	out->domains = (struct etch_span){domains, sizeof(domains)};
	out->delegates = (struct etch_span){delegates, sizeof(delegates)};
}

static uint8_t encoded[ETCH_POLICY_SIZE_MAX];

bool device_restart(void)
{
	struct etch_identity identity;
	struct etch_policy policy;
	bool blank;

	device.vault_error = 0;
	if (conformance_backend.open_signer != NULL) {
		CHECK_OK(conformance_backend.open_signer(&device.signer));
	} else {
		open_guard();
	}
	blank = SIGNER(identity, &identity) == -ENOENT;
	if (blank) {
		conformance_policy(&policy);
		entropy.next = conformance_backend.has_known_key ? conformance_key : NULL;
		CHECK_OK(SIGNER(provision, encoded, test_policy_encode(encoded, &policy)));
	}
	CHECK_OK(SIGNER(identity, &identity));
	memcpy(device.address, identity.address, sizeof(device.address));
	return blank;
}

void device_reset(struct etch_policy *policy)
{
	struct etch_identity identity;
	uint8_t signature[65];

	device_restart();
	CHECK_OK(SIGNER(identity, &identity));
	/* Returns what an earlier run on the same flash reserved. */
	running_time.now_ms += 60000;
	policy->terms.version = identity.terms.version + 1;

	size_t size = test_policy_encode(encoded, policy);

	test_sign_update(signature, owner_key, device.address, encoded, size);
	CHECK_OK(SIGNER(update_policy, encoded, size, signature));
}

void commit_tx(struct etch_tx *out, uint64_t nonce)
{
	test_commit_tx(out, nonce);
	memset(out->to, NOTARY, sizeof(out->to));
}

bool signed_by_device(const struct etch_signature *signature, const uint8_t digest[32])
{
	return etch_address_signed(device.address, digest, (const uint8_t *)signature);
}
