/* What every backend must do. tests/eth/differential/conformance.test.ts derives expected.h. */
#include "device.h"
#include "etch_test.h"
#include "expected.h"

#include <etch/digests.h>

#include <errno.h>

#define STREAMED_SIZE 5000

TEST_SUITE(conformance);

static struct etch_policy policy;

static void begin(void)
{
	conformance_policy(&policy);
	device_reset(&policy);
}

/* Checks the signature, and adds the transaction's hash to @p all. */
static void sign(struct etch_keccak *all, const struct etch_tx *tx)
{
	struct etch_signature signature = {0};
	uint8_t hash[32];

	CHECK_OK(SIGNER(sign_tx, &signature, tx));
	CHECK_OK(etch_tx_hash(hash, tx, NULL));
	CHECK(signed_by_device(&signature, hash));
	CHECK_OK(etch_tx_hash(hash, tx, &signature));
	if (all != NULL) {
		etch_keccak_update(all, hash, sizeof(hash));
	}
}

static void expect_as_ethers(struct etch_keccak *all, const char *expected)
{
	uint8_t hash[32];

	etch_keccak_final(all, hash);
	if (conformance_backend.has_known_key) {
		CHECK_HEX(hash, sizeof(hash), expected);
	}
}

/* Byte n is n + 1, so it starts with the allowed selector. Reading past *context fails. */
static int read_counting(void *context, uint8_t *out, size_t offset, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		out[i] = (uint8_t)(offset + i + 1);
	}
	return context != NULL && offset + size > *(const size_t *)context ? -EXDEV : 0;
}

static void call_tx(struct etch_tx *out, size_t size)
{
	commit_tx(out, size);
	memset(out->to, CONTRACT, sizeof(out->to));
	out->data = (struct etch_data){.size = size, .read = read_counting};
}

static void expect_refusal(const struct etch_tx *tx, int error)
{
	static const struct etch_signature untouched;
	struct etch_signature signature = {0};

	CHECK_EQUAL(SIGNER(check, tx), error);
	CHECK_EQUAL(SIGNER(sign_tx, &signature, tx), error);
	CHECK_BYTES(&signature, &untouched, sizeof(signature));
}

TEST(conformance, address_and_policy_survive_a_restart)
{
	struct etch_identity identity;
	uint8_t before[ETCH_ADDRESS_SIZE];

	begin();
	memcpy(before, device.address, sizeof(before));
	CHECK(!device_restart());
	CHECK_OK(SIGNER(identity, &identity));
	CHECK_BYTES(identity.address, before, sizeof(before));
	CHECK_EQUAL(identity.terms.version, policy.terms.version);
	CHECK(identity.development || identity.protection == ETCH_PROTECTION_ELEMENT);
	CHECK(strcmp(device.signer.backend, conformance_backend.name) == 0);
	if (conformance_backend.has_known_key) {
		CHECK_HEX(before, sizeof(before), EXPECTED_ADDRESS);
	}
}

TEST(conformance, two_hundred_signatures_recover_and_equal_ethers)
{
	struct etch_keccak all;
	struct etch_tx tx;

	begin();
	etch_keccak_init(&all);
	for (int nonce = 0; nonce < 200; nonce++) {
		commit_tx(&tx, nonce);
		tx.type = (enum etch_tx_type)(nonce % 3);
		sign(&all, &tx);
	}
	expect_as_ethers(&all, EXPECTED_COMMITS);
}

TEST(conformance, streams_calldata_of_any_size)
{
	static const size_t sizes[] = {0, 4, 131, 132, 133, 1668, 1669, STREAMED_SIZE};
	static const uint8_t access_list[] = {0xd6, 0x94, [22] = 0xc0};
	struct etch_keccak all;
	struct etch_tx tx;

	begin();
	etch_keccak_init(&all);
	for (size_t i = 0; i < sizeof(sizes) / sizeof(sizes[0]); i++) {
		call_tx(&tx, sizes[i]);
		tx.access_list = (struct etch_span){access_list, sizeof(access_list)};
		sign(&all, &tx);
	}
	expect_as_ethers(&all, EXPECTED_CALLS);
}

TEST(conformance, signs_messages_typed_data_and_authorizations)
{
	struct etch_authorization authorization = {.chain_id = 31337, .nonce = 8};
	struct etch_signature signatures[5];
	struct etch_keccak hash;
	uint8_t digest[32];
	uint8_t domain[32];
	uint8_t tls_key[65] = {4};

	begin();
	for (size_t i = 0; i < 2; i++) {
		struct etch_data message = {.size = i * STREAMED_SIZE, .read = read_counting};

		CHECK_OK(SIGNER(sign_message, &signatures[i], &message));
		etch_message_hash_start(&hash, message.size);
		CHECK_OK(etch_data_absorb(&hash, &message));
		etch_keccak_final(&hash, digest);
		CHECK(signed_by_device(&signatures[i], digest));
	}
	memset(domain, DOMAIN, sizeof(domain));
	CHECK_OK(SIGNER(sign_typed, &signatures[2], domain, owner_key));
	etch_typed_digest(digest, domain, owner_key);
	CHECK(signed_by_device(&signatures[2], digest));

	memset(authorization.delegate, DELEGATE, sizeof(authorization.delegate));
	CHECK_OK(SIGNER(sign_authorization, &signatures[3], &authorization));
	etch_authorization_digest(digest, &authorization);
	CHECK(signed_by_device(&signatures[3], digest));

	CHECK_OK(SIGNER(vouch, &signatures[4], tls_key));
	etch_address_notice_digest(digest, "Etch TLS key v1\n", device.address, tls_key, 65);
	CHECK(signed_by_device(&signatures[4], digest));

	etch_keccak_init(&hash);
	etch_keccak_update(&hash, (const uint8_t *)signatures, sizeof(signatures));
	expect_as_ethers(&hash, EXPECTED_MESSAGES);
}

TEST(conformance, refuses_transactions_outside_the_policy)
{
	static const uint8_t transfer[68] = {0xa9, 0x05, 0x9c, 0xbb};
	struct etch_tx tx;

	begin();
	commit_tx(&tx, 0);
	tx.chain_id = 1;
	expect_refusal(&tx, -EPERM);

	commit_tx(&tx, 0);
	tx.to[19] = STRANGER;
	expect_refusal(&tx, -EPERM);

	commit_tx(&tx, 0);
	tx.data.bytes = transfer;
	expect_refusal(&tx, -EPERM);

	commit_tx(&tx, 0);
	etch_u256_set(&tx.value, 1);
	expect_refusal(&tx, -EPERM);

	commit_tx(&tx, 0);
	tx.fee = policy.terms.max_fee;
	expect_refusal(&tx, -ERANGE);

	call_tx(&tx, STREAMED_SIZE);
	etch_u256_set(&tx.value, MAX_VALUE + 1);
	expect_refusal(&tx, -EPERM);

	call_tx(&tx, 3);
	expect_refusal(&tx, -EPERM);

	call_tx(&tx, ETCH_TX_SIZE_MAX);
	expect_refusal(&tx, -EMSGSIZE);
}

TEST(conformance, refuses_other_signatures_outside_the_policy)
{
	struct etch_authorization authorization = {.chain_id = 31337};
	struct etch_signature signature = {.r = {1}, .s = {1}};
	uint8_t list[ETCH_AUTHORIZATION_SIZE_MAX];
	struct etch_tx tx;

	conformance_policy(&policy);
	policy.terms.flags = 0;
	device_reset(&policy);
	CHECK_EQUAL(SIGNER(sign_message, &signature, &(struct etch_data){0}), -EPERM);
	CHECK_EQUAL(SIGNER(sign_typed, &signature, owner_key, owner_key), -EPERM);

	for (int delegate = DELEGATE; delegate <= STRANGER; delegate += STRANGER - DELEGATE) {
		struct etch_rlp_writer writer = ETCH_RLP_WRITER(list, sizeof(list));
		int verdict = delegate == DELEGATE ? 0 : -EPERM;

		memset(authorization.delegate, delegate, sizeof(authorization.delegate));
		CHECK_EQUAL(SIGNER(sign_authorization, &signature, &authorization), verdict);
		etch_authorization_put(&writer, &authorization, &signature);
		call_tx(&tx, 4);
		tx.type = ETCH_TX_EIP7702;
		tx.authorizations = (struct etch_span){list, writer.size};
		CHECK_EQUAL(SIGNER(sign_tx, &signature, &tx), verdict);
	}

	/* Chain 0 would make it good on every chain. */
	memset(authorization.delegate, DELEGATE, sizeof(authorization.delegate));
	authorization.chain_id = 0;
	CHECK_EQUAL(SIGNER(sign_authorization, &signature, &authorization), -EPERM);
}

TEST(conformance, only_the_owner_changes_the_policy)
{
	static uint8_t encoded[ETCH_POLICY_SIZE_MAX];
	uint8_t signature[65];
	size_t size;

	begin();
	size = test_policy_encode(encoded, &policy);
	test_sign_notice(signature, owner_key, "Etch policy v1\n", device.address, encoded, size);
	CHECK_EQUAL(SIGNER(update_policy, encoded, size, signature), -EALREADY);

	policy.terms.version++;
	test_address_of(policy.terms.owner, conformance_key);
	size = test_policy_encode(encoded, &policy);
	CHECK_EQUAL(SIGNER(provision, encoded, size), -EEXIST);
	CHECK_EQUAL(SIGNER(update_policy, encoded, size, signature), -EPERM);
	test_sign_notice(signature, conformance_key, "Etch policy v1\n", device.address, encoded,
			 size);
	CHECK_EQUAL(SIGNER(update_policy, encoded, size, signature), -EPERM);
}

TEST(conformance, an_update_in_format_2_is_signed_as_typed_data)
{
	static uint8_t encoded[ETCH_POLICY_SIZE_MAX];
	uint8_t stranger[ETCH_ADDRESS_SIZE];
	uint8_t signature[65];
	uint8_t digest[32];
	size_t size;

	conformance_policy(&policy);
	policy.format = 2;
	memset(policy.terms.aggregator, AGGREGATOR, ETCH_ADDRESS_SIZE);
	memset(stranger, STRANGER, sizeof(stranger));
	etch_policy_update_digest(digest, stranger, &policy, (struct etch_span){0});
	CHECK_HEX(digest, sizeof(digest), EXPECTED_UPDATE);

	device_reset(&policy);
	policy.terms.version++;
	size = test_policy_encode(encoded, &policy);
	test_sign_notice(signature, owner_key, "Etch policy v1\n", device.address, encoded, size);
	CHECK_EQUAL(SIGNER(update_policy, encoded, size, signature), -EPERM);
	test_sign_update(signature, owner_key, stranger, encoded, size);
	CHECK_EQUAL(SIGNER(update_policy, encoded, size, signature), -EPERM);
	test_sign_update(signature, owner_key, device.address, encoded, size);
	CHECK_OK(SIGNER(update_policy, encoded, size, signature));
}

TEST(conformance, signs_commitments_only_for_the_policys_aggregator_whatever_the_fees)
{
	uint8_t commitment[ETCH_COMMITMENT_SIZE];
	struct etch_signature signature;
	struct etch_identity identity;
	uint8_t digest[32];

	CHECK_OK(read_counting(NULL, commitment, 0, sizeof(commitment)));
	begin();
	CHECK_EQUAL(SIGNER(sign_commitment, &signature, commitment), -EPERM);

	policy.format = 2;
	memset(policy.terms.aggregator, AGGREGATOR, ETCH_ADDRESS_SIZE);
	etch_u256_set(&policy.terms.max_fee, 0);
	device_reset(&policy);
	device_restart();
	CHECK_OK(SIGNER(identity, &identity));
	CHECK_BYTES(identity.terms.aggregator, policy.terms.aggregator, ETCH_ADDRESS_SIZE);
	CHECK_OK(SIGNER(sign_commitment, &signature, commitment));
	test_unhex(digest, EXPECTED_COMMITMENT);
	CHECK(signed_by_device(&signature, digest));
}

TEST(conformance, a_restart_does_not_refill_the_budget)
{
	struct etch_signature signature;
	struct etch_tx tx;

	/* All that the other tests reserve is far less than one of these. */
	conformance_policy(&policy);
	etch_u256_multiply(&policy.terms.budget, &policy.terms.max_fee, 3);
	etch_u256_set(&policy.refill, 0);
	device_reset(&policy);
	commit_tx(&tx, 1000);
	etch_u256_divide(&tx.fee, &policy.terms.max_fee, tx.gas_limit);
	sign(NULL, &tx);
	tx.nonce++;
	sign(NULL, &tx);
	tx.nonce++;

	/* With the earlier reservations, or this one, a third is too much. */
	if (SIGNER(sign_tx, &signature, &tx) == 0) {
		tx.nonce++;
	}
	device_restart();
	CHECK_EQUAL(SIGNER(sign_tx, &signature, &tx), -EAGAIN);
	tx.nonce--;
	sign(NULL, &tx);
}

/* The owner's key stands in for the relay's. */
static int hear_time_by(enum etch_clock_kind clock, uint64_t relay_ms, uint64_t device_ms)
{
	uint8_t challenge[ETCH_TIME_CHALLENGE_SIZE];
	uint8_t signature[65];
	struct etch_signed_time time = {relay_ms, signature, device_ms, clock};

	CHECK_OK(SIGNER(challenge, challenge));
	test_sign_time(signature, owner_key, device.address, challenge, relay_ms);

	int error = SIGNER(refill, &time);

	CHECK_EQUAL(SIGNER(refill, &time), -EPERM);
	return error;
}

static int hear_time(uint64_t relay_ms, uint64_t device_ms)
{
	return hear_time_by(ETCH_CLOCK_CALENDAR, relay_ms, device_ms);
}

TEST(conformance, sleep_refills_the_budget_by_the_slower_of_two_clocks)
{
	const uint64_t day_ms = 86400000;
	struct etch_signature signature;
	struct etch_identity stored;
	struct etch_tx tx;

	begin();
	CHECK_EQUAL(hear_time(day_ms, day_ms), -EPERM);
	test_address_of(policy.terms.relay, owner_key);
	etch_u256_multiply(&policy.terms.budget, &policy.terms.max_fee, 3);
	policy.refill = policy.terms.max_fee;
	device_reset(&policy);
	CHECK_OK(SIGNER(stored_identity, &stored));
	CHECK_BYTES(stored.address, device.address, sizeof(stored.address));

	/* Later than in any earlier run on the same flash. */
	uint64_t start_ms = policy.terms.version * 1000 * day_ms;

	commit_tx(&tx, 3000);
	etch_u256_divide(&tx.fee, &policy.terms.max_fee, tx.gas_limit);
	while (SIGNER(sign_tx, &signature, &tx) == 0) {
		CHECK(++tx.nonce <= 3003);
	}
	CHECK_OK(hear_time(start_ms, start_ms));
	CHECK_EQUAL(SIGNER(sign_tx, &signature, &tx), -EAGAIN);
	device_restart();
	CHECK_OK(hear_time(start_ms, start_ms + 9 * day_ms));
	CHECK_EQUAL(SIGNER(sign_tx, &signature, &tx), -EAGAIN);
	CHECK_OK(hear_time(start_ms + 9 * day_ms, start_ms + 9 * day_ms));
	CHECK_EQUAL(SIGNER(sign_tx, &signature, &tx), -EAGAIN);
	CHECK_OK(hear_time(start_ms + 19 * day_ms, start_ms + 19 * day_ms));
	sign(NULL, &tx);

	/* Leaves the vault with next to nothing spent, as the other tests expect it. */
	CHECK_OK(hear_time(start_ms + 29 * day_ms, start_ms + 29 * day_ms));
	tx.nonce++;
	sign(NULL, &tx);
	CHECK_OK(hear_time(start_ms + 39 * day_ms, start_ms + 39 * day_ms));
	CHECK_OK(hear_time(start_ms + 49 * day_ms, start_ms + 49 * day_ms));
	CHECK_OK(hear_time_by(ETCH_CLOCK_UPTIME, start_ms + 49 * day_ms, 0));
	commit_tx(&tx, 3010);
	tx.gas_limit = 1;
	sign(NULL, &tx);
}

TEST(conformance, each_fault_gives_an_errno_and_then_recovery)
{
	struct etch_signature signature;
	struct etch_tx tx;
	size_t readable = STREAMED_SIZE - 1;

	begin();
	call_tx(&tx, STREAMED_SIZE);
	tx.data.context = &readable;
	CHECK_EQUAL(SIGNER(sign_tx, &signature, &tx), -EXDEV);
	readable++;
	sign(NULL, &tx);

	commit_tx(&tx, 2000);
	if (conformance_backend.open_key != NULL) {
		device.vault_error = -EIO;
		CHECK_EQUAL(SIGNER(sign_tx, &signature, &tx), -EIO);
		CHECK_EQUAL(SIGNER(sign_tx, &signature, &tx), -EIO);
		device.vault_error = 0;
		sign(NULL, &tx);
	}
	for (size_t fault = 0; fault < conformance_backend.fault_count; fault++) {
		const char *name = conformance_backend.inject(fault);
		int error;

		tx.nonce++;
		error = SIGNER(sign_tx, &signature, &tx);
		conformance_backend.clear();
		/* Callers take these three for the policy's answers. */
		if (error >= 0 || error == -EPERM || error == -ERANGE || error == -EAGAIN) {
			TEST_FAIL("%s gave %d", name, error);
		}
		sign(NULL, &tx);
	}
}
