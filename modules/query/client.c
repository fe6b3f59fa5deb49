#include <etch/query_client.h>

#include <etch/error.h>
#include <etch/keccak.h>

#include <errno.h>
#include <string.h>

#define SIGNATURE_SIZE    65
#define RELAY_PREFIX_SIZE 4
#define BACKOFF_MAX_MS    60000

enum status {
	STATUS_RETURNED = 1,
	STATUS_REVERTED = 2,
	STATUS_TOO_LARGE = 3,
};

struct answer {
	struct etch_span challenge;
	uint64_t block_number;
	uint32_t status;
	struct etch_span result;
	struct etch_span signature;
};

int etch_query_client_start(struct etch_query_client *client, struct etch_query *query,
			    const struct etch_entropy *entropy)
{
	if (client->query != NULL) {
		return -EBUSY;
	}
	if (query->data.size > ETCH_QUERY_DATA_MAX) {
		return -EMSGSIZE;
	}
	if ((query->to == NULL && query->data.size > 0) ||
	    (query->buffer == NULL && query->capacity > 0)) {
		return -EINVAL;
	}
	*client = (struct etch_query_client){0};
	RETURN_IF_ERROR(
		entropy->fill(entropy->context, client->challenge, ETCH_QUERY_CHALLENGE_SIZE));
	query->result = (struct etch_span){query->buffer, 0};
	query->block_number = 0;
	query->error = -EINPROGRESS;
	client->query = query;
	return 0;
}

void etch_query_client_end(struct etch_query_client *client, int error)
{
	if (client->query != NULL) {
		client->query->error = error;
		client->query = NULL;
	}
}

void etch_query_client_resend(struct etch_query_client *client)
{
	client->backoff_ms = 0;
	client->send_at_ms = 0;
}

static size_t room_for_result(const struct etch_query *query)
{
	return query->capacity < ETCH_QUERY_RESULT_MAX ? query->capacity : ETCH_QUERY_RESULT_MAX;
}

static int put_data(struct etch_rlp_writer *writer, const struct etch_data *data)
{
	uint8_t only;

	if (data->size != 1) {
		return etch_data_read(data, etch_rlp_put_space(writer, data->size), 0, data->size);
	}
	/* One byte may have no prefix. */
	RETURN_IF_ERROR(etch_data_read(data, &only, 0, 1));
	etch_rlp_put_bytes(writer, &only, 1);
	return 0;
}

static int put_query(struct etch_rlp_writer *writer, const struct etch_query_client *client,
		     const struct etch_identity *identity)
{
	const struct etch_query *query = client->query;

	etch_rlp_put_u64(writer, ETCH_MESSAGE_QUERY);
	etch_rlp_put_bytes(writer, client->challenge, ETCH_QUERY_CHALLENGE_SIZE);
	etch_rlp_put_bytes(writer, query->to, query->to == NULL ? 0 : ETCH_ADDRESS_SIZE);
	RETURN_IF_ERROR(put_data(writer, &query->data));
	etch_rlp_put_u64(writer, room_for_result(query));
	etch_rlp_put_bytes(writer, identity->terms.relay, RELAY_PREFIX_SIZE);
	etch_rlp_end_list(writer, 0);
	return 0;
}

static void back_off(struct etch_query_client *client, uint64_t now_ms, uint32_t reply_ms)
{
	uint32_t doubled =
		client->backoff_ms < BACKOFF_MAX_MS / 2 ? 2 * client->backoff_ms : BACKOFF_MAX_MS;

	client->backoff_ms = doubled > reply_ms ? doubled : reply_ms;
	client->send_at_ms = now_ms + client->backoff_ms;
}

size_t etch_query_client_step(struct etch_query_client *client, uint8_t message[ETCH_MESSAGE_MAX],
			      uint64_t *wake_ms, const struct etch_identity *identity,
			      uint64_t now_ms, uint32_t reply_ms)
{
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(message, ETCH_MESSAGE_MAX);

	if (client->query == NULL) {
		return 0;
	}
	if (now_ms >= client->send_at_ms) {
		int error = put_query(&writer, client, identity);

		if (error != 0) {
			etch_query_client_end(client, error);
			return 0;
		}
		/* Copies are alike until the relay key changes, so an answer to any will do. */
		etch_keccak256(client->sent_hash, message, writer.size);
		client->is_sent = true;
		back_off(client, now_ms, reply_ms);
	}
	*wake_ms = client->send_at_ms < *wake_ms ? client->send_at_ms : *wake_ms;
	return writer.size;
}

static bool decode_answer(struct answer *out, struct etch_span message)
{
	bool failed = false;
	struct etch_rlp_reader whole = ETCH_RLP_READER(message.bytes, message.size, &failed);
	struct etch_rlp_reader reader = etch_rlp_get_list(&whole);
	uint32_t type = etch_rlp_get_u32(&reader);

	etch_rlp_expect_end(&whole);
	out->challenge = etch_rlp_get_bytes(&reader);
	out->block_number = etch_rlp_get_u64(&reader);
	out->status = etch_rlp_get_u32(&reader);
	out->result = etch_rlp_get_bytes(&reader);
	out->signature = etch_rlp_get_bytes(&reader);
	return !failed && type == ETCH_MESSAGE_ANSWER &&
	       out->challenge.size == ETCH_QUERY_CHALLENGE_SIZE &&
	       out->signature.size == SIGNATURE_SIZE;
}

static bool is_genuine(const struct answer *answer, const uint8_t query_hash[32],
		       const struct etch_identity *identity)
{
	uint8_t body[96];
	uint8_t hash[32];
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(body, sizeof(body));

	etch_keccak256(hash, answer->result.bytes, answer->result.size);
	etch_rlp_put_u64(&writer, identity->terms.chain_id);
	etch_rlp_put_bytes(&writer, query_hash, 32);
	etch_rlp_put_u64(&writer, answer->block_number);
	etch_rlp_put_u64(&writer, answer->status);
	etch_rlp_put_bytes(&writer, hash, sizeof(hash));
	etch_rlp_end_list(&writer, 0);
	etch_address_notice_digest(hash, "Etch answer v1\n", identity->address, body, writer.size);
	return etch_address_signed(identity->terms.relay, hash, answer->signature.bytes);
}

static int error_of(const struct etch_query *query, const struct answer *answer)
{
	switch (answer->status) {
	case STATUS_RETURNED:
		return query->to == NULL && answer->result.size != sizeof(struct etch_u256)
			       ? -EBADMSG
			       : 0;
	case STATUS_REVERTED:
		return -ENOEXEC;
	case STATUS_TOO_LARGE:
		return -EMSGSIZE;
	default:
		return -EAGAIN;
	}
}

void etch_query_client_receive(struct etch_query_client *client, struct etch_span message,
			       const struct etch_identity *identity)
{
	struct etch_query *query = client->query;
	struct answer answer;

	/* The signature covers the challenge too, but costs far more to check. */
	if (query == NULL || !client->is_sent || !decode_answer(&answer, message) ||
	    memcmp(answer.challenge.bytes, client->challenge, ETCH_QUERY_CHALLENGE_SIZE) != 0 ||
	    !is_genuine(&answer, client->sent_hash, identity)) {
		return;
	}
	if (answer.result.size > room_for_result(query)) {
		etch_query_client_end(client, -EMSGSIZE);
		return;
	}
	if (answer.result.size > 0) {
		memcpy(query->buffer, answer.result.bytes, answer.result.size);
	}
	query->result.size = answer.result.size;
	query->block_number = answer.block_number;
	etch_query_client_end(client, error_of(query, &answer));
}
