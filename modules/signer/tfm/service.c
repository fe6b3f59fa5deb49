#include <etch/signer_service.h>

#include <etch/error.h>

#include <errno.h>
#include <string.h>

#define SELECTOR_SIZE 4

struct call {
	struct etch_signer_service *service;
	const struct etch_signer_ops *ops;
	void *signer;
	struct etch_rlp_reader in;
	uint8_t *reply;
	struct etch_signature signature;
};

static bool malformed(struct call *call)
{
	etch_rlp_expect_end(&call->in);
	return *call->in.failed;
}

static int reply_signature(struct call *call, int error)
{
	if (error != 0) {
		return error;
	}
	memcpy(call->reply, &call->signature, sizeof(call->signature));
	return sizeof(call->signature);
}

static int provision(struct call *call)
{
	struct etch_span policy = etch_rlp_get_bytes(&call->in);

	return malformed(call) ? -EINVAL
			       : call->ops->provision(call->signer, policy.bytes, policy.size);
}

static int reply_identity(struct call *call, int (*read)(void *, struct etch_identity *))
{
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(call->reply, ETCH_REPLY_MAX);
	struct etch_identity found;

	RETURN_IF_ERROR(malformed(call) ? -EINVAL : read(call->signer, &found));
	etch_wire_put_identity(&writer, &found);
	return (int)writer.size;
}

static int identity(struct call *call)
{
	return reply_identity(call, call->ops->identity);
}

static int stored_identity(struct call *call)
{
	return reply_identity(call, call->ops->stored_identity);
}

static int update(struct call *call)
{
	struct etch_span policy = etch_rlp_get_bytes(&call->in);
	uint8_t signature[65];

	etch_rlp_get_fixed(&call->in, signature, sizeof(signature));
	return malformed(call) ? -EINVAL
			       : call->ops->update_policy(call->signer, policy.bytes, policy.size,
							  signature);
}

static int tick(struct call *call)
{
	return malformed(call) ? -EINVAL : call->ops->tick(call->signer);
}

static int challenge(struct call *call)
{
	RETURN_IF_ERROR(malformed(call) ? -EINVAL
					: call->ops->challenge(call->signer, call->reply));
	return ETCH_TIME_CHALLENGE_SIZE;
}

static int refill(struct call *call)
{
	uint8_t signature[65];
	struct etch_signed_time time = {.signature = signature};

	time.relay_ms = etch_rlp_get_u64(&call->in);
	etch_rlp_get_fixed(&call->in, signature, sizeof(signature));
	time.device_ms = etch_rlp_get_u64(&call->in);

	uint32_t clock = etch_rlp_get_u32(&call->in);

	if (malformed(call) || clock > ETCH_CLOCK_CALENDAR) {
		return -EINVAL;
	}
	time.clock = (enum etch_clock_kind)clock;
	return call->ops->refill(call->signer, &time);
}

/* Of calldata that is still to come, the guard reads only the selector. */
static int get_tx(struct call *call, struct etch_span *start)
{
	struct etch_tx *tx = &call->service->stream.tx;

	*start = etch_wire_get_tx(&call->in, tx);
	tx->data.bytes = start->bytes;

	bool whole = start->size == tx->data.size;
	bool begun = start->size >= SELECTOR_SIZE && start->size < tx->data.size;

	return malformed(call) || !(whole || begun) ? -EINVAL : 0;
}

static int check(struct call *call)
{
	struct etch_span start;

	RETURN_IF_ERROR(get_tx(call, &start));
	return call->ops->check(call->signer, &call->service->stream.tx);
}

static int sign_tx(struct call *call)
{
	struct etch_signer_service *service = call->service;
	const struct etch_tx *tx = &service->stream.tx;
	struct etch_span start;

	RETURN_IF_ERROR(get_tx(call, &start));
	if (start.size == tx->data.size) {
		return reply_signature(call,
				       call->ops->sign_tx(call->signer, &call->signature, tx));
	}
	RETURN_IF_ERROR(call->ops->check(call->signer, tx));
	RETURN_IF_ERROR(etch_tx_hash_start(&service->stream.hash, tx));
	etch_keccak_update(&service->stream.hash, start.bytes, start.size);
	service->stream.is_message = false;
	service->stream.due = tx->data.size - start.size;
	return 0;
}

static int sign_if_whole(struct call *call)
{
	struct etch_signer_service *service = call->service;

	if (service->stream.due > 0) {
		return 0;
	}
	return reply_signature(
		call, service->stream.is_message
			      ? etch_guard_finish_message(&service->guard, &call->signature,
							  &service->stream.hash)
			      : etch_guard_finish_tx(&service->guard, &call->signature,
						     &service->stream.hash, &service->stream.tx));
}

static int message(struct call *call)
{
	struct etch_signer_service *service = call->service;
	uint32_t size = etch_rlp_get_u32(&call->in);

	RETURN_IF_ERROR(malformed(call) ? -EINVAL
					: etch_guard_start_message(&service->guard,
								   &service->stream.hash, size));
	service->stream.is_message = true;
	service->stream.due = size;
	return sign_if_whole(call);
}

static int more(struct call *call, const struct etch_data *bytes, size_t due)
{
	if (due == 0 || bytes->size > due) {
		return -EINVAL;
	}
	RETURN_IF_ERROR(etch_data_absorb(&call->service->stream.hash, bytes));
	call->service->stream.due = due - bytes->size;
	return sign_if_whole(call);
}

static int typed(struct call *call)
{
	uint8_t domain[32];
	uint8_t struct_hash[32];

	etch_rlp_get_fixed(&call->in, domain, sizeof(domain));
	etch_rlp_get_fixed(&call->in, struct_hash, sizeof(struct_hash));
	if (malformed(call)) {
		return -EINVAL;
	}
	return reply_signature(
		call, call->ops->sign_typed(call->signer, &call->signature, domain, struct_hash));
}

static int authorize(struct call *call)
{
	struct etch_authorization wanted;

	wanted.chain_id = etch_rlp_get_u64(&call->in);
	etch_rlp_get_fixed(&call->in, wanted.delegate, sizeof(wanted.delegate));
	wanted.nonce = etch_rlp_get_u64(&call->in);
	if (malformed(call)) {
		return -EINVAL;
	}
	return reply_signature(
		call, call->ops->sign_authorization(call->signer, &call->signature, &wanted));
}

static int vouch(struct call *call)
{
	uint8_t tls_key[65];

	etch_rlp_get_fixed(&call->in, tls_key, sizeof(tls_key));
	if (malformed(call)) {
		return -EINVAL;
	}
	return reply_signature(call, call->ops->vouch(call->signer, &call->signature, tls_key));
}

static int uplink(struct call *call)
{
	uint8_t hash[32];

	etch_rlp_get_fixed(&call->in, hash, sizeof(hash));
	if (malformed(call)) {
		return -EINVAL;
	}
	return reply_signature(call, call->ops->sign_uplink(call->signer, &call->signature, hash));
}

static int commitment(struct call *call)
{
	uint8_t words[ETCH_COMMITMENT_SIZE];

	etch_rlp_get_fixed(&call->in, words, sizeof(words));
	if (malformed(call)) {
		return -EINVAL;
	}
	return reply_signature(call,
			       call->ops->sign_commitment(call->signer, &call->signature, words));
}

int etch_signer_service_call(struct etch_signer_service *service, uint8_t reply[ETCH_REPLY_MAX],
			     int32_t type, const struct etch_data *request)
{
	static int (*const handlers[])(struct call *) = {
		[ETCH_REQUEST_PROVISION] = provision,
		[ETCH_REQUEST_IDENTITY] = identity,
		[ETCH_REQUEST_UPDATE] = update,
		[ETCH_REQUEST_TICK] = tick,
		[ETCH_REQUEST_CHECK] = check,
		[ETCH_REQUEST_SIGN_TX] = sign_tx,
		[ETCH_REQUEST_MESSAGE] = message,
		[ETCH_REQUEST_TYPED] = typed,
		[ETCH_REQUEST_AUTHORIZE] = authorize,
		[ETCH_REQUEST_VOUCH] = vouch,
		[ETCH_REQUEST_COMMITMENT] = commitment,
		[ETCH_REQUEST_UPLINK] = uplink,
		[ETCH_REQUEST_STORED_IDENTITY] = stored_identity,
		[ETCH_REQUEST_CHALLENGE] = challenge,
		[ETCH_REQUEST_REFILL] = refill,
	};
	bool failed = false;
	struct call call = {
		.service = service,
		.ops = service->signer.ops,
		.signer = service->signer.context,
		.in = ETCH_RLP_READER(service->request, request->size, &failed),
		.reply = reply,
	};
	size_t due = service->stream.due;

	/* The stream lives on only through a handler that succeeds in starting or feeding it. */
	service->stream.due = 0;
	if (type == ETCH_REQUEST_MORE) {
		return more(&call, request, due);
	}
	if (type < ETCH_REQUEST_PROVISION || type > ETCH_REQUEST_REFILL) {
		return -EINVAL;
	}
	if (request->size > sizeof(service->request)) {
		return -EMSGSIZE;
	}
	RETURN_IF_ERROR(etch_data_read(request, service->request, 0, request->size));
	return handlers[type](&call);
}

void etch_signer_service_open(struct etch_signer_service *service,
			      const struct etch_guard_config *config)
{
	struct etch_guard_config isolated = *config;

	isolated.isolated = true;
	service->stream.due = 0;
	etch_guard_open(&service->guard, &service->signer, &isolated);
}
