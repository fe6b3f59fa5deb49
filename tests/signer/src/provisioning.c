#include "fixture.h"

#include <etch/vault_key.h>

#define MAINNET 1

/* The vault's items, in the order of their writing. */
enum {
	ORIGIN = 1,
	KEY = ETCH_VAULT_BACKEND_ITEM,
	BUDGET = 2,
	ACCOUNT = 3,
};

TEST_SUITE(provisioning);

static bool has_key(uint8_t out[32])
{
	struct etch_vault_key key = {0};
	int error = etch_vault_key_load(&fixture.vault.vault, &key);

	memcpy(out, key.secret, sizeof(key.secret));
	return error == 0;
}

TEST(provisioning, nothing_else_makes_a_key)
{
	struct etch_identity identity;
	struct etch_tx tx;

	fixture_init();
	test_commit_tx(&tx, 0);
	CHECK_EQUAL(GUARD(identity, &identity), -ENOENT);
	CHECK_EQUAL(fixture_sign(&tx), -ENOENT);
	CHECK_EQUAL(GUARD(provision, (const uint8_t[]){0xc0}, 1), -EINVAL);
	CHECK_EQUAL(fixture.vault.writes, 0);
}

TEST(provisioning, repeats_with_the_same_policy_only)
{
	fixture_init();
	CHECK_OK(fixture_provision());

	uint32_t writes = fixture.vault.writes;

	test_signer_restart(&fixture);
	CHECK_OK(fixture_provision());
	fixture_policy.terms.owner[0] ^= 1;
	CHECK_EQUAL(fixture_provision(), -EEXIST);
	CHECK_EQUAL(fixture.vault.writes, writes);
}

TEST(provisioning, a_cut_at_any_write_keeps_the_key_and_its_mark)
{
	for (uint32_t cut = 0; cut < 2 * 4; cut++) {
		uint8_t before[32];
		uint8_t after[32];

		fixture_init();
		fixture.entropy.entropy.genuine = false;
		fixture.vault.cut_at = 1 + cut / 2;
		fixture.vault.cut_write_lands = cut % 2 == 1;
		CHECK_EQUAL(fixture_provision(), -EIO);

		bool made = has_key(before);

		/* Better entropy at the second try must not launder a key from the first. */
		fixture.entropy.entropy.genuine = true;
		test_signer_restart(&fixture);
		CHECK_OK(fixture_provision());
		CHECK(has_key(after));
		CHECK(!made || memcmp(before, after, sizeof(after)) == 0);
		CHECK_EQUAL(fixture_identity().development, made);
	}
}

TEST(provisioning, a_vault_that_cannot_be_read_is_not_a_blank_one)
{
	fixture_init();
	fixture.vault.read_error = -EIO;
	CHECK_EQUAL(fixture_provision(), -EIO);
	CHECK_EQUAL(fixture.vault.writes, 0);
	fixture.vault.read_error = 0;
	CHECK_OK(fixture_provision());
}

TEST(provisioning, a_lost_or_swapped_key_is_reported_and_not_replaced)
{
	uint8_t key[32];

	fixture_init();
	CHECK_OK(fixture_provision());
	test_vault_remove(&fixture.vault, KEY);
	test_signer_restart(&fixture);
	CHECK_EQUAL(fixture_provision(), -ENODEV);
	CHECK(!has_key(key));
	CHECK_OK(etch_vault_key_generate(&fixture.vault.vault, &fixture.entropy.entropy));
	CHECK_EQUAL(fixture_provision(), -ENODEV);
}

TEST(provisioning, a_later_format_is_refused)
{
	static const uint8_t items[] = {ORIGIN, KEY, ACCOUNT};
	static uint8_t bytes[ETCH_VAULT_ITEM_MAX];
	const struct etch_vault *vault = &fixture.vault.vault;

	for (size_t i = 0; i < sizeof(items); i++) {
		fixture_init();
		CHECK_OK(fixture_provision());

		int size = vault->get(vault->context, bytes, sizeof(bytes), items[i]);

		bytes[0]++;
		CHECK_OK(vault->set(vault->context, items[i], bytes, (size_t)size));
		test_signer_restart(&fixture);
		CHECK_EQUAL(fixture_provision(), -ENOTSUP);
	}
}

TEST(provisioning, stuck_or_failed_entropy_makes_no_key)
{
	uint8_t key[32] = {0};

	fixture_init();
	fixture.entropy.next = key;
	CHECK_EQUAL(fixture_provision(), -EIO);
	fixture.entropy.error = -EBUSY;
	CHECK_EQUAL(fixture_provision(), -EBUSY);
	CHECK(!has_key(key));
}

TEST(provisioning, only_a_sound_key_gets_a_real_chain)
{
	uint8_t key[32];

	for (int flaw = 0; flaw < 4; flaw++) {
		fixture_init();
		fixture.entropy.entropy.genuine = flaw != 1;
		fixture.vault.vault.secret = flaw != 2;
		fixture.guard.config.key.predictable = flaw == 3;
		fixture_policy.terms.chain_id = MAINNET;
		CHECK_EQUAL(fixture_provision(), flaw == 0 ? 0 : -EPERM);
		CHECK_EQUAL(has_key(key), flaw == 0);
	}
}

TEST(provisioning, a_key_of_unknown_origin_is_a_development_key)
{
	fixture_init();
	CHECK_OK(etch_vault_key_generate(&fixture.vault.vault, &fixture.entropy.entropy));
	fixture_policy.terms.chain_id = MAINNET;
	CHECK_EQUAL(fixture_provision(), -EPERM);
}

TEST(provisioning, a_key_that_once_lay_exposed_stays_a_development_key)
{
	struct etch_tx tx;

	fixture_init();
	fixture_policy.terms.chain_id = MAINNET;
	CHECK_OK(fixture_provision());
	test_commit_tx(&tx, 0);
	tx.chain_id = MAINNET;
	CHECK_OK(fixture_sign(&tx));
	CHECK_EQUAL(fixture_identity().protection, ETCH_PROTECTION_AT_REST);
	for (int secret = 0; secret < 2; secret++) {
		fixture.vault.vault.secret = secret;
		test_signer_restart(&fixture);
		CHECK_EQUAL(fixture_sign(&tx), -EPERM);
		CHECK(fixture_identity().development);
	}
}
