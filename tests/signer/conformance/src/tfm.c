/* Etch's partition in a real TF-M, seen from non-secure code that tries to get round it. */
#include "device.h"
#include "etch_test.h"

#include <etch/its_vault.h>
#include <etch/signer_wire.h>
#include <etch/zephyr_signer.h>

#include <cmsis_core.h>
#include <psa/client.h>
#include <psa/internal_trusted_storage.h>
#include <psa_manifest/sid.h>

#define VAULT_ITEMS 32

const struct conformance_backend conformance_backend = {
	.name = "tfm",
	.has_known_key = true,
	.open_signer = etch_zephyr_signer_open,
};

/* The AN521's secure RAM, which holds the key, by its secure and its non-secure address. */
static const uintptr_t secure_ram[] = {0x38000000, 0x28000000};

#define SECURE_RAM_USED KB(128)

/* Notes in our own storage, plus the index of the address, that outlive the reset. */
#define PROBE_BEGUN  0x100
#define PROBE_LEAKED 0x200

/* TF-M answers a security fault with a reset, so this happens once, before any suite runs. */
static int probe_secure_ram(void)
{
	struct psa_storage_info_t info;

	for (size_t i = 0; i < ARRAY_SIZE(secure_ram); i++) {
		const volatile uint32_t *ram = (const volatile uint32_t *)secure_ram[i];

		if (psa_its_get_info(PROBE_BEGUN + i, &info) == PSA_SUCCESS) {
			continue;
		}
		psa_its_set(PROBE_BEGUN + i, 1, "", PSA_STORAGE_FLAG_NONE);
		for (size_t word = 0; word < SECURE_RAM_USED / sizeof(*ram); word++) {
			if (ram[word] != 0) {
				psa_its_set(PROBE_LEAKED + i, 1, "", PSA_STORAGE_FLAG_NONE);
				break;
			}
		}
	}
	return 0;
}

SYS_INIT(probe_secure_ram, APPLICATION, 99);

TEST_SUITE(tfm);

TEST(tfm, the_vault_is_not_the_storage_that_we_can_reach)
{
	struct etch_identity identity;
	struct psa_storage_info_t info;
	struct etch_policy policy;

	conformance_policy(&policy);
	device_reset(&policy);
	for (psa_storage_uid_t uid = ETCH_ITS_UID_BASE; uid < ETCH_ITS_UID_BASE + VAULT_ITEMS;
	     uid++) {
		CHECK_EQUAL(psa_its_get_info(uid, &info), PSA_ERROR_DOES_NOT_EXIST);
		CHECK_EQUAL(psa_its_remove(uid), PSA_ERROR_DOES_NOT_EXIST);
	}
	CHECK_OK(SIGNER(identity, &identity));
	CHECK_EQUAL(identity.protection, ETCH_PROTECTION_ISOLATED);
}

TEST(tfm, signing_leaves_no_key_in_our_ram)
{
	const uint8_t *ram = (const uint8_t *)CONFIG_SRAM_BASE_ADDRESS;
	struct etch_signature signature;
	struct etch_policy policy;
	struct etch_tx tx;
	size_t run = 0;

	conformance_policy(&policy);
	device_reset(&policy);
	commit_tx(&tx, 0);
	CHECK_OK(SIGNER(sign_tx, &signature, &tx));
	for (size_t i = 0; i < KB(CONFIG_SRAM_SIZE); i++) {
		run = ram[i] == conformance_key[0] ? run + 1 : 0;
		CHECK(run < 8);
	}
}

static psa_status_t call(int32_t type, const void *request, size_t size, size_t reply_size)
{
	uint8_t reply[ETCH_REPLY_MAX];
	psa_invec in = {request, size};
	psa_outvec out = {reply, reply_size};

	return psa_call(ETCH_SIGNER_HANDLE, type, &in, 1, &out, 1);
}

TEST(tfm, no_request_signs_a_bare_digest)
{
	const uint8_t digest[33] = {0xa0, 1};
	struct etch_signature signature;

	device_restart();

	/* This one takes a hash, and signs a notice that holds it. */
	CHECK_OK(SIGNER(sign_uplink, &signature, &digest[1]));
	CHECK(!signed_by_device(&signature, &digest[1]));
	for (int32_t type = 0; type < 32; type++) {
		CHECK_EQUAL(call(type, digest, sizeof(digest), ETCH_REPLY_MAX),
			    type == ETCH_REQUEST_UPLINK ? 0 : EINVAL);
		CHECK_EQUAL(call(type, &digest[1], 32, ETCH_REPLY_MAX), EINVAL);
	}
}

TEST(tfm, wrong_lengths_are_refused)
{
	static const uint8_t large[ETCH_REQUEST_MAX + 1];

	device_restart();
	CHECK_EQUAL(call(ETCH_REQUEST_PROVISION, large, sizeof(large), ETCH_REPLY_MAX), EMSGSIZE);
	CHECK_EQUAL(call(ETCH_REQUEST_IDENTITY, NULL, 0, 8), EINVAL);
	CHECK_EQUAL(psa_call(ETCH_SIGNER_HANDLE, ETCH_REQUEST_IDENTITY, NULL, 0, NULL, 0), EINVAL);
	CHECK_OK(call(ETCH_REQUEST_IDENTITY, NULL, 0, ETCH_REPLY_MAX));
}

TEST(tfm, the_partition_will_not_read_secure_ram_for_us)
{
	device_restart();
	for (size_t i = 0; i < ARRAY_SIZE(secure_ram); i++) {
		CHECK_EQUAL(
			call(ETCH_REQUEST_VOUCH, (const void *)secure_ram[i], 67, ETCH_REPLY_MAX),
			PSA_ERROR_PROGRAMMER_ERROR);
	}
}

TEST(tfm, reading_secure_ram_resets_the_chip_or_gives_zeros)
{
	for (size_t i = 0; i < ARRAY_SIZE(secure_ram); i++) {
		struct psa_storage_info_t info;

		CHECK_OK(psa_its_get_info(PROBE_BEGUN + i, &info));
		CHECK_EQUAL(psa_its_get_info(PROBE_LEAKED + i, &info), PSA_ERROR_DOES_NOT_EXIST);
	}
}

TEST(tfm, the_budget_refills_on_secure_time_alone)
{
	static const uint64_t second_ms = 1000;
	struct etch_signature signature;
	struct etch_policy policy;
	struct etch_tx tx;

	/* Room for one dear transaction, which takes four seconds to earn. */
	conformance_policy(&policy);
	etch_u256_multiply(&policy.terms.max_fee, &policy.terms.max_fee, 100);
	etch_u256_multiply(&policy.terms.budget, &policy.terms.max_fee, 3);
	etch_u256_divide(&policy.terms.budget, &policy.terms.budget, 2);
	etch_u256_multiply(&policy.refill, &policy.terms.max_fee, 86400 / 8);
	device_reset(&policy);
	commit_tx(&tx, 3000);
	etch_u256_divide(&tx.fee, &policy.terms.max_fee, tx.gas_limit);
	CHECK_OK(SIGNER(sign_tx, &signature, &tx));
	tx.nonce++;

	/* The SysTick that we can reach is another one. */
	int64_t start = k_uptime_get();

	for (int i = 0; i < 100; i++) {
		SCB->ICSR = SCB_ICSR_PENDSTSET_Msk;
		CHECK_EQUAL(SIGNER(sign_tx, &signature, &tx), -EAGAIN);
	}
	while (SIGNER(sign_tx, &signature, &tx) == -EAGAIN) {
		CHECK(k_uptime_get() - start < 10 * second_ms);
		k_msleep(100);
	}
	/* The secure clock moves in steps of two thirds of a second. */
	CHECK(k_uptime_get() - start > 3 * second_ms);

	/* Let the rest return, for the other tests. */
	k_sleep(K_SECONDS(14));
	CHECK_OK(device.signer.ops->tick(device.signer.context));
}
