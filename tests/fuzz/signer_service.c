/*
 * Non-secure code sends the TF-M service what it likes. The input is a run of requests: type, mode,
 * size, bytes. With an odd mode, the bytes are pairs of place and value that edit a good commit.
 */
#include "fuzzer.h"
#include "signer_doubles.h"

#include <etch/signer_service.h>

#include <stdlib.h>
#include <string.h>

static struct etch_signer_service service;
static struct test_signer parts;
static struct etch_policy policy;

static void require(bool condition)
{
	if (!condition) {
		abort();
	}
}

static void provision(void)
{
	uint8_t encoded[ETCH_POLICY_SIZE_MAX];

	test_signer_init(&parts, 1);
	test_policy_init(&policy);
	etch_signer_service_open(&service, &parts.guard.config);
	require(service.signer.ops->provision(service.signer.context, encoded,
					      test_policy_encode(encoded, &policy)) == 0);
}

/* As psa_read does, gives each byte once. */
static int read_once(void *context, uint8_t *out, size_t offset, size_t size)
{
	struct etch_span *request = context;

	require(offset == request->size);
	memcpy(out, &request->bytes[offset], size);
	request->size += size;
	return 0;
}

static size_t edit_commit(uint8_t out[256], size_t start, const uint8_t *edits, size_t size)
{
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(out, 256);
	struct etch_tx tx;

	test_commit_tx(&tx, 0);
	etch_wire_put_tx(&writer, &tx,
			 (struct etch_span){tx.data.bytes, start < 68 ? start : tx.data.size});
	for (size_t i = 0; i + 1 < size; i += 2) {
		out[edits[i] % writer.size] = edits[i + 1];
	}
	return writer.size;
}

/* The signature must be of a commit under the ceiling, which we build afresh from its free fields.
 */
static void require_commit(const uint8_t *signature, const uint8_t arguments[64])
{
	const struct etch_tx *asked = &service.stream.tx;
	struct etch_tx tx;
	struct etch_u256 cost;
	uint8_t calldata[68];
	uint8_t digest[32];

	memcpy(calldata, etch_commit_selector, 4);
	memcpy(&calldata[4], arguments, 64);
	test_commit_tx(&tx, asked->nonce);
	tx.type = asked->type;
	tx.gas_limit = asked->gas_limit;
	tx.tip = asked->tip;
	tx.fee = asked->fee;
	tx.data.bytes = calldata;
	require(etch_u256_multiply(&cost, &tx.fee, tx.gas_limit) &&
		etch_u256_compare(&cost, &policy.terms.max_fee) <= 0 &&
		etch_tx_hash(digest, &tx, NULL) == 0 &&
		etch_address_signed(service.guard.account.address, digest, signature));
}

/* Keeps the last 64 bytes that were sent. */
static void shift_in(uint8_t last[64], const uint8_t *bytes, size_t size)
{
	size_t taken = size < 64 ? size : 64;

	memmove(last, &last[taken], 64 - taken);
	memcpy(&last[64 - taken], &bytes[size - taken], taken);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t last[64] = {0};

	provision();
	while (size >= 3) {
		int32_t type = data[0] % 19 - 1;
		size_t taken = data[2] < size - 3 ? data[2] : size - 3;
		uint8_t edited[256];
		uint8_t reply[ETCH_REPLY_MAX];
		struct etch_span source = {&data[3], 0};
		struct etch_data request = {.size = taken, .read = read_once, .context = &source};

		if (data[1] % 2 == 1) {
			source.bytes = edited;
			request.size = edit_commit(edited, data[1] / 2, &data[3], taken);
		}

		int result = etch_signer_service_call(&service, reply, type, &request);

		shift_in(last, source.bytes, request.size);
		if (result > 0 && type != ETCH_REQUEST_IDENTITY && type != ETCH_REQUEST_VOUCH &&
		    type != ETCH_REQUEST_STORED_IDENTITY && type != ETCH_REQUEST_CHALLENGE) {
			require_commit(reply, last);
		}
		require(service.guard.policy.terms.version == 1);
		data += 3 + taken;
		size -= 3 + taken;
	}
	return 0;
}
