#include "fixture.h"

struct test_signer fixture;
struct etch_policy fixture_policy;
const uint8_t fixture_owner[32] = {7};

static uint8_t encoded[ETCH_POLICY_SIZE_MAX];

void fixture_init(void)
{
	test_signer_init(&fixture, 1);
	test_policy_init(&fixture_policy);
	test_address_of(fixture_policy.terms.owner, fixture_owner);
}

int fixture_provision(void)
{
	return GUARD(provision, encoded, test_policy_encode(encoded, &fixture_policy));
}

int fixture_update(const uint8_t key[32])
{
	struct etch_identity identity = fixture_identity();
	size_t size = test_policy_encode(encoded, &fixture_policy);
	uint8_t signature[65];

	test_sign_update(signature, key, identity.address, encoded, size);
	return GUARD(update_policy, encoded, size, signature);
}

struct etch_identity fixture_identity(void)
{
	struct etch_identity identity = {0};

	GUARD(identity, &identity);
	return identity;
}

int fixture_sign(const struct etch_tx *tx)
{
	struct etch_signature signature;

	return GUARD(sign_tx, &signature, tx);
}
