#include "fixture.h"

TEST_SUITE(policy);

static uint8_t lists[ETCH_POLICY_SIZE_MAX];

/* @p count copies of an item that starts as @p hex and ends in zeros. */
static struct etch_span repeat(size_t *used, size_t count, size_t size, const char *hex)
{
	struct etch_span span = {&lists[*used], count * size};

	memset(&lists[*used], 0, span.size);
	for (size_t i = 0; i < count; i++, *used += size) {
		test_unhex(&lists[*used], hex);
	}
	return span;
}

#define CALL "da94000000000000000000000000000000000000000084"

TEST(policy, the_largest_fits_and_one_more_of_anything_does_not)
{
	for (int extra = 0; extra < 4; extra++) {
		size_t used = 0;

		fixture_init();
		fixture_policy.calls = repeat(&used, 8 + (extra == 1), 27, CALL);
		fixture_policy.domains = repeat(&used, 4 + (extra == 2), 33, "a0");
		fixture_policy.delegates = repeat(&used, 2 + (extra == 3), 21, "94");
		if (extra == 0) {
			fixture_policy.format = 2;
			fixture_policy.terms.aggregator[0] = 1;
			fixture_policy.terms.version = UINT32_MAX;
			fixture_policy.terms.chain_id = UINT64_MAX;
			etch_u256_set_signed(&fixture_policy.refill, -1);
			fixture_policy.max_value = fixture_policy.terms.max_fee =
				fixture_policy.terms.budget = fixture_policy.refill;
		}
		CHECK_EQUAL(fixture_provision(), extra == 0 ? 0 : -EINVAL);
	}
}

TEST(policy, what_it_does_not_understand_is_refused)
{
	static const char *const bad_calls[] = {"c0", "c180", "c3808080", "c20180",
						"c6808401020304"};

	for (size_t i = 0; i < 3 + sizeof(bad_calls) / sizeof(bad_calls[0]); i++) {
		fixture_init();
		fixture_policy.terms.version = i != 0;
		fixture_policy.terms.chain_id = i != 1;
		fixture_policy.terms.flags = i == 2 ? 4 : 0;
		if (i >= 3) {
			fixture_policy.calls =
				(struct etch_span){lists, test_unhex(lists, bad_calls[i - 3])};
		}
		CHECK_EQUAL(fixture_provision(), -EINVAL);
	}
}

TEST(policy, address_0_is_no_aggregator_and_a_later_format_is_refused)
{
	struct etch_policy parsed;

	fixture_init();
	fixture_policy.format = 2;
	fixture_policy.terms.aggregator[ETCH_ADDRESS_SIZE - 1] = 1;

	size_t size = test_policy_encode(lists, &fixture_policy);

	CHECK_OK(etch_policy_parse(&parsed, lists, size));
	lists[size - 1] = 0;
	CHECK_EQUAL(etch_policy_parse(&parsed, lists, size), -EINVAL);
	fixture_policy.format = 3;
	CHECK_EQUAL(fixture_provision(), -EINVAL);
}

TEST(policy, by_default_allows_a_bare_commit_alone)
{
	static const uint8_t access_list[] = {0xd6, 0x94, [22] = 0xc0};
	struct etch_tx tx;

	fixture_init();
	CHECK_OK(fixture_provision());
	for (int change = 0; change < 5; change++) {
		test_commit_tx(&tx, 0);
		tx.deploys = change == 1;
		tx.data.size = change == 2 ? 0 : change == 3 ? 67 : 68;
		tx.access_list = (struct etch_span){access_list, change == 4 ? 23 : 0};
		CHECK_EQUAL(fixture_sign(&tx), change == 0 ? 0 : -EPERM);
	}
}

TEST(policy, a_fee_that_wraps_round_is_over_the_ceiling)
{
	struct etch_tx tx;

	fixture_init();
	CHECK_OK(fixture_provision());
	test_commit_tx(&tx, 0);
	tx.fee = (struct etch_u256){{0x80}};
	CHECK_EQUAL(fixture_sign(&tx), -ERANGE);
}

TEST(policy, an_update_hands_over_to_a_new_owner_but_not_a_new_chain)
{
	static const uint8_t heir[32] = {8};

	fixture_init();
	CHECK_OK(fixture_provision());
	fixture_policy.terms.version = 5;
	fixture_policy.terms.chain_id++;
	CHECK_EQUAL(fixture_update(fixture_owner), -EPERM);
	fixture_policy.terms.chain_id--;
	test_address_of(fixture_policy.terms.owner, heir);
	CHECK_EQUAL(fixture_update(heir), -EPERM);
	CHECK_OK(fixture_update(fixture_owner));

	test_signer_restart(&fixture);
	fixture_policy.terms.version = 4;
	CHECK_EQUAL(fixture_update(heir), -EALREADY);
	fixture_policy.terms.version = 6;
	CHECK_EQUAL(fixture_update(fixture_owner), -EPERM);
	CHECK_OK(fixture_update(heir));
}

TEST(policy, an_update_for_one_device_is_no_good_to_another)
{
	uint8_t signature[65];

	fixture_init();
	CHECK_OK(fixture_provision());
	fixture_policy.terms.version++;

	size_t size = test_policy_encode(lists, &fixture_policy);

	test_sign_notice(signature, fixture_owner, "Etch policy v1\n", (const uint8_t[20]){1},
			 lists, size);
	CHECK_EQUAL(GUARD(update_policy, lists, size, signature), -EPERM);
}

TEST(policy, after_a_failed_write_the_vault_says_which_is_in_force)
{
	for (int lands = 0; lands < 2; lands++) {
		fixture_init();
		CHECK_OK(fixture_provision());
		fixture_policy.terms.version = 2;
		fixture.vault.cut_at = fixture.vault.writes + 1;
		fixture.vault.cut_write_lands = lands;
		CHECK_EQUAL(fixture_update(fixture_owner), -EIO);
		CHECK_EQUAL(fixture_identity().terms.version, 1 + lands);
	}
}

TEST(policy, retirement_sends_any_value_to_the_owner_alone)
{
	struct etch_tx tx;

	fixture_init();
	CHECK_OK(fixture_provision());
	test_commit_tx(&tx, 0);
	tx.data.size = 0;
	tx.value = (struct etch_u256){{1}};
	memcpy(tx.to, fixture_policy.terms.owner, sizeof(tx.to));
	CHECK_EQUAL(fixture_sign(&tx), -EPERM);

	fixture_policy.terms.version++;
	fixture_policy.terms.flags = ETCH_POLICY_RETIRED;
	CHECK_OK(fixture_update(fixture_owner));
	CHECK_OK(fixture_sign(&tx));
	tx.fee = fixture_policy.terms.max_fee;
	CHECK_EQUAL(fixture_sign(&tx), -ERANGE);
	tx.to[0] ^= 1;
	CHECK_EQUAL(fixture_sign(&tx), -EPERM);
}
