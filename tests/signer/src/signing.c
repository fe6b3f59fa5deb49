#include "fixture.h"

TEST_SUITE(signing);

static struct etch_tx tx;

static void begin(void)
{
	fixture_init();
	CHECK_OK(fixture_provision());
	test_commit_tx(&tx, 0);
}

static bool is_ours(const struct etch_signature *signature)
{
	struct etch_identity identity = fixture_identity();
	uint8_t digest[32];

	return etch_tx_hash(digest, &tx, NULL) == 0 &&
	       etch_address_signed(identity.address, digest, (const uint8_t *)signature);
}

TEST(signing, is_hedged_and_stops_without_entropy)
{
	struct etch_signature first;
	struct etch_signature second;

	begin();
	CHECK_OK(GUARD(sign_tx, &first, &tx));
	CHECK_OK(GUARD(sign_tx, &second, &tx));
	CHECK(memcmp(first.r, second.r, sizeof(first.r)) != 0);
	CHECK(is_ours(&first) && is_ours(&second));
	fixture.entropy.error = -EBUSY;
	CHECK_EQUAL(fixture_sign(&tx), -EBUSY);
}

/* A commit when first read, and something else after that. */
static int read_two_faced(void *context, uint8_t *out, size_t offset, size_t size)
{
	int *reads = context;

	memset(out, 0, size);
	if ((*reads)++ == 0 && offset == 0 && size >= 4) {
		memcpy(out, etch_commit_selector, 4);
	}
	return 0;
}

TEST(signing, the_selector_that_was_checked_is_the_one_signed)
{
	struct etch_signature signature;
	struct etch_tx streamed;
	int reads = 0;

	begin();
	streamed = tx;
	streamed.data = (struct etch_data){.size = 68, .read = read_two_faced, .context = &reads};
	CHECK_OK(GUARD(sign_tx, &signature, &streamed));
	CHECK(is_ours(&signature));
}

static const struct etch_key_ops *honest;
static bool keeps_recovery;
static bool glitches;

/* An outside signer: s is always high. */
static int sign_high(void *context, struct etch_signature *out, const uint8_t digest[32],
		     const uint8_t *extra)
{
	struct etch_u256 order;
	struct etch_u256 s;
	int error = honest->sign(context, out, digest, extra);

	test_unhex(order.bytes, "fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141");
	memcpy(s.bytes, out->s, sizeof(s));
	etch_u256_subtract(&s, &order, &s);
	memcpy(out->s, s.bytes, sizeof(s));
	out->s[31] ^= glitches;
	out->recovery = keeps_recovery ? out->recovery ^ 1 : ETCH_RECOVERY_UNKNOWN;
	return error;
}

TEST(signing, folds_high_s_and_withholds_a_glitched_signature)
{
	static const struct etch_signature zeros;
	static struct etch_key_ops outside;
	struct etch_signature signature;

	begin();
	honest = fixture.guard.config.key.ops;
	outside = *honest;
	outside.sign = sign_high;
	fixture.guard.config.key.ops = &outside;
	glitches = false;
	for (tx.nonce = 0; tx.nonce < 16; tx.nonce++) {
		keeps_recovery = tx.nonce < 8;
		CHECK_OK(GUARD(sign_tx, &signature, &tx));
		CHECK(is_ours(&signature));
	}
	glitches = true;
	CHECK_EQUAL(GUARD(sign_tx, &signature, &tx), -EIO);
	CHECK_BYTES(&signature, &zeros, sizeof(zeros));
}
