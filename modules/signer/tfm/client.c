#include <etch/signer_client.h>

#include <etch/error.h>

#include <errno.h>
#include <string.h>

static struct etch_rlp_writer new_request(void *context)
{
	struct etch_signer_client *client = context;

	return ETCH_RLP_WRITER(client->request, sizeof(client->request));
}

static int call(struct etch_signer_client *client, enum etch_request type,
		const struct etch_rlp_writer *request)
{
	return request->overflow
		       ? -EMSGSIZE
		       : client->transport(client->reply, type, request->buffer, request->size);
}

/* @p result is a reply's size, or an error. */
static int take_signature(const struct etch_signer_client *client, struct etch_signature *out,
			  int result)
{
	if (result != (int)sizeof(*out)) {
		return result < 0 ? result : -EIO;
	}
	memcpy(out, client->reply, sizeof(*out));
	return 0;
}

/* Follows a request that gave @p result with the data from @p offset on. */
static int send_rest(struct etch_signer_client *client, struct etch_signature *out, int result,
		     const struct etch_data *data, size_t offset)
{
	while (result == 0 && offset < data->size) {
		size_t size = data->size - offset;

		size = size < sizeof(client->request) ? size : sizeof(client->request);
		result = etch_data_read(data, client->request, offset, size);
		result = result != 0 ? result
				     : client->transport(client->reply, ETCH_REQUEST_MORE,
							 client->request, size);
		offset += size;
	}
	return take_signature(client, out, result);
}

static int provision(void *context, const uint8_t *policy, size_t size)
{
	struct etch_rlp_writer request = new_request(context);

	etch_rlp_put_bytes(&request, policy, size);
	return call(context, ETCH_REQUEST_PROVISION, &request);
}

static int ask_identity(struct etch_signer_client *client, struct etch_identity *out,
			enum etch_request type)
{
	struct etch_rlp_writer request = new_request(client);
	int size = call(client, type, &request);
	bool failed = false;

	if (size < 0) {
		return size;
	}
	etch_wire_get_identity(&ETCH_RLP_READER(client->reply, (size_t)size, &failed), out);
	return failed ? -EIO : 0;
}

static int identity(void *context, struct etch_identity *out)
{
	return ask_identity(context, out, ETCH_REQUEST_IDENTITY);
}

static int stored_identity(void *context, struct etch_identity *out)
{
	return ask_identity(context, out, ETCH_REQUEST_STORED_IDENTITY);
}

static int update_policy(void *context, const uint8_t *policy, size_t size,
			 const uint8_t signature[65])
{
	struct etch_rlp_writer request = new_request(context);

	etch_rlp_put_bytes(&request, policy, size);
	etch_rlp_put_bytes(&request, signature, 65);
	return call(context, ETCH_REQUEST_UPDATE, &request);
}

static int send_tx(void *context, enum etch_request type, const struct etch_tx *tx)
{
	struct etch_rlp_writer request = new_request(context);
	uint8_t bytes[ETCH_REQUEST_CALLDATA_MAX];
	struct etch_span start = {bytes,
				  tx->data.size < sizeof(bytes) ? tx->data.size : sizeof(bytes)};

	RETURN_IF_ERROR(etch_data_read(&tx->data, bytes, 0, start.size));
	etch_wire_put_tx(&request, tx, start);
	return call(context, type, &request);
}

static int check(void *context, const struct etch_tx *tx)
{
	return send_tx(context, ETCH_REQUEST_CHECK, tx);
}

static int sign_tx(void *context, struct etch_signature *out, const struct etch_tx *tx)
{
	return send_rest(context, out, send_tx(context, ETCH_REQUEST_SIGN_TX, tx), &tx->data,
			 ETCH_REQUEST_CALLDATA_MAX);
}

static int sign_commitment(void *context, struct etch_signature *out,
			   const uint8_t commitment[ETCH_COMMITMENT_SIZE])
{
	struct etch_rlp_writer request = new_request(context);

	etch_rlp_put_bytes(&request, commitment, ETCH_COMMITMENT_SIZE);
	return take_signature(context, out, call(context, ETCH_REQUEST_COMMITMENT, &request));
}

static int tick(void *context)
{
	struct etch_rlp_writer request = new_request(context);

	return call(context, ETCH_REQUEST_TICK, &request);
}

static int challenge(void *context, uint8_t out[ETCH_TIME_CHALLENGE_SIZE])
{
	struct etch_signer_client *client = context;
	struct etch_rlp_writer request = new_request(context);
	int size = call(client, ETCH_REQUEST_CHALLENGE, &request);

	if (size != ETCH_TIME_CHALLENGE_SIZE) {
		return size < 0 ? size : -EIO;
	}
	memcpy(out, client->reply, ETCH_TIME_CHALLENGE_SIZE);
	return 0;
}

static int refill(void *context, const struct etch_signed_time *time)
{
	struct etch_rlp_writer request = new_request(context);

	etch_rlp_put_u64(&request, time->relay_ms);
	etch_rlp_put_bytes(&request, time->signature, 65);
	etch_rlp_put_u64(&request, time->device_ms);
	etch_rlp_put_u64(&request, time->clock);
	return call(context, ETCH_REQUEST_REFILL, &request);
}

static int sign_message(void *context, struct etch_signature *out, const struct etch_data *message)
{
	struct etch_rlp_writer request = new_request(context);

	etch_rlp_put_u64(&request, message->size);
	return send_rest(context, out, call(context, ETCH_REQUEST_MESSAGE, &request), message, 0);
}

static int sign_typed(void *context, struct etch_signature *out, const uint8_t domain[32],
		      const uint8_t struct_hash[32])
{
	struct etch_rlp_writer request = new_request(context);

	etch_rlp_put_bytes(&request, domain, 32);
	etch_rlp_put_bytes(&request, struct_hash, 32);
	return take_signature(context, out, call(context, ETCH_REQUEST_TYPED, &request));
}

static int sign_authorization(void *context, struct etch_signature *out,
			      const struct etch_authorization *authorization)
{
	struct etch_rlp_writer request = new_request(context);

	etch_rlp_put_u64(&request, authorization->chain_id);
	etch_rlp_put_bytes(&request, authorization->delegate, sizeof(authorization->delegate));
	etch_rlp_put_u64(&request, authorization->nonce);
	return take_signature(context, out, call(context, ETCH_REQUEST_AUTHORIZE, &request));
}

static int vouch(void *context, struct etch_signature *out, const uint8_t tls_key[65])
{
	struct etch_rlp_writer request = new_request(context);

	etch_rlp_put_bytes(&request, tls_key, 65);
	return take_signature(context, out, call(context, ETCH_REQUEST_VOUCH, &request));
}

static int sign_uplink(void *context, struct etch_signature *out, const uint8_t hash[32])
{
	struct etch_rlp_writer request = new_request(context);

	etch_rlp_put_bytes(&request, hash, 32);
	return take_signature(context, out, call(context, ETCH_REQUEST_UPLINK, &request));
}

void etch_signer_client_open(struct etch_signer_client *client, struct etch_signer *out,
			     etch_signer_transport transport)
{
	static const struct etch_signer_ops ops = {
		.provision = provision,
		.identity = identity,
		.update_policy = update_policy,
		.check = check,
		.sign_tx = sign_tx,
		.sign_commitment = sign_commitment,
		.tick = tick,
		.sign_message = sign_message,
		.sign_typed = sign_typed,
		.sign_authorization = sign_authorization,
		.vouch = vouch,
		.sign_uplink = sign_uplink,
		.stored_identity = stored_identity,
		.challenge = challenge,
		.refill = refill,
	};

	client->transport = transport;
	*out = (struct etch_signer){.backend = "tfm", .ops = &ops, .context = client};
}
