/* Requests that the client never sends, as taken-over firmware might. */
#include "etch_test.h"
#include "signer_doubles.h"

#include <etch/signer_service.h>

#include <errno.h>

TEST_SUITE(service);

static struct etch_signer_service service;
static struct test_signer parts;
static struct etch_tx tx;
static uint8_t reply[ETCH_REPLY_MAX];
static const uint8_t zeros[64];

static void begin(void)
{
	struct etch_policy policy;
	uint8_t encoded[ETCH_POLICY_SIZE_MAX];

	test_signer_init(&parts, 1);
	test_policy_init(&policy);
	etch_signer_service_open(&service, &parts.guard.config);
	CHECK_OK(service.signer.ops->provision(service.signer.context, encoded,
					       test_policy_encode(encoded, &policy)));
	test_commit_tx(&tx, 0);
}

static int call(enum etch_request type, const uint8_t *bytes, size_t size)
{
	return etch_signer_service_call(&service, reply, (int32_t)type,
					&(struct etch_data){.bytes = bytes, .size = size});
}

static int start_tx(size_t start_size)
{
	uint8_t request[256];
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(request, sizeof(request));

	etch_wire_put_tx(&writer, &tx, (struct etch_span){tx.data.bytes, start_size});
	return call(ETCH_REQUEST_SIGN_TX, request, writer.size);
}

TEST(service, signs_the_same_transaction_however_it_is_cut)
{
	uint8_t digest[32];

	begin();
	CHECK_OK(etch_tx_hash(digest, &tx, NULL));
	for (size_t start = 4; start < tx.data.size; start++) {
		CHECK_OK(start_tx(start));
		CHECK_OK(call(ETCH_REQUEST_MORE, zeros, tx.data.size - start - 1));
		CHECK_EQUAL(call(ETCH_REQUEST_MORE, zeros, 1), 65);
		CHECK(etch_address_signed(service.guard.account.address, digest, reply));
		CHECK_EQUAL(call(ETCH_REQUEST_MORE, zeros, 0), -EINVAL);
	}
}

TEST(service, the_selector_must_come_with_the_fields)
{
	begin();
	CHECK_EQUAL(start_tx(3), -EINVAL);
	CHECK_EQUAL(call(ETCH_REQUEST_MORE, zeros, 1), -EINVAL);
	tx.data.size = 4;
	CHECK_EQUAL(start_tx(68), -EINVAL);
}

TEST(service, too_many_bytes_or_any_other_request_end_the_stream)
{
	begin();
	CHECK_OK(start_tx(8));
	CHECK_EQUAL(call(ETCH_REQUEST_MORE, zeros, 61), -EINVAL);
	CHECK_EQUAL(call(ETCH_REQUEST_MORE, zeros, 60), -EINVAL);

	/* It overwrites the fields that were checked. */
	CHECK_OK(start_tx(8));
	CHECK_EQUAL(call(ETCH_REQUEST_CHECK, zeros, sizeof(zeros)), -EINVAL);
	CHECK_EQUAL(call(ETCH_REQUEST_MORE, zeros, 60), -EINVAL);
}

TEST(service, a_refused_request_starts_no_stream)
{
	begin();
	tx.chain_id = 1;
	CHECK_EQUAL(start_tx(4), -EPERM);
	CHECK_EQUAL(call(ETCH_REQUEST_MORE, zeros, 64), -EINVAL);
	CHECK_EQUAL(call(ETCH_REQUEST_MESSAGE, (const uint8_t[]){64}, 1), -EPERM);
	CHECK_EQUAL(call(ETCH_REQUEST_MORE, zeros, 64), -EINVAL);
}

TEST(service, the_largest_identity_fits_the_reply)
{
	struct etch_identity largest;
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(reply, sizeof(reply));

	memset(&largest, 0xff, sizeof(largest));
	largest.protection = ETCH_PROTECTION_ISOLATED;
	largest.development = true;
	etch_wire_put_identity(&writer, &largest);
	CHECK(!writer.overflow);
}
