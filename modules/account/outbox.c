/*
 * A call is logged as the pieces of its calldata and then a descriptor, so a power cut leaves
 * either a whole call or pieces that no descriptor claims.
 */
#include <etch/outbox.h>

#include <etch/error.h>

#include <errno.h>
#include <string.h>

#define PIECE_SIZE ETCH_OUTBOX_PIECE_SIZE

/* An entry's first byte. */
enum entry_tag {
	TAG_PIECE = 1,
	TAG_DESCRIPTOR = 2,
};

static size_t piece_count(size_t data_size)
{
	return (data_size + PIECE_SIZE - 1) / PIECE_SIZE;
}

static size_t encode_descriptor(struct etch_outbox *outbox, const struct etch_call *call)
{
	struct etch_rlp_writer writer =
		ETCH_RLP_WRITER(outbox->descriptor, sizeof(outbox->descriptor));

	etch_rlp_put_u64(&writer, TAG_DESCRIPTOR);
	etch_rlp_put_u64(&writer, call->type_set);
	etch_rlp_put_u64(&writer, call->type);
	etch_rlp_put_u64(&writer, call->deploys);
	etch_rlp_put_bytes(&writer, call->to, ETCH_ADDRESS_SIZE);
	etch_rlp_put_u256(&writer, &call->value);
	etch_rlp_put_u64(&writer, call->gas_limit);
	etch_rlp_put_u64(&writer, call->data.size);
	etch_rlp_put_bytes(&writer, call->access_list.bytes, call->access_list.size);
	etch_rlp_put_bytes(&writer, call->authorizations.bytes, call->authorizations.size);
	return writer.size;
}

static bool decode_descriptor(struct etch_outbox *outbox, size_t size)
{
	struct etch_call *call = &outbox->call;
	bool failed = false;
	struct etch_rlp_reader reader = ETCH_RLP_READER(outbox->descriptor, size, &failed);
	uint32_t tag = etch_rlp_get_u32(&reader);

	call->type_set = etch_rlp_get_u32(&reader) != 0;
	call->type = (enum etch_tx_type)etch_rlp_get_u32(&reader);
	call->deploys = etch_rlp_get_u32(&reader) != 0;
	etch_rlp_get_fixed(&reader, call->to, ETCH_ADDRESS_SIZE);
	etch_rlp_get_u256(&reader, &call->value);
	call->gas_limit = etch_rlp_get_u64(&reader);
	call->data.size = etch_rlp_get_u32(&reader);
	call->access_list = etch_rlp_get_bytes(&reader);
	call->authorizations = etch_rlp_get_bytes(&reader);
	return tag == TAG_DESCRIPTOR && !failed;
}

static int read_calldata(void *context, uint8_t *out, size_t offset, size_t size)
{
	struct etch_outbox *outbox = context;
	uint64_t first_piece = outbox->call_end - 1 - piece_count(outbox->call.data.size);

	while (size > 0) {
		uint64_t index = first_piece + offset / PIECE_SIZE;
		size_t start = offset % PIECE_SIZE;
		size_t length = size < PIECE_SIZE - start ? size : PIECE_SIZE - start;

		if (outbox->piece_end != index + 1) {
			int got = etch_log_read(&outbox->log, &outbox->cursor, outbox->piece,
						sizeof(outbox->piece), index);

			outbox->piece_end = got < 0 ? 0 : index + 1;
			if (got < 0) {
				return got == -EBADMSG || got == -EMSGSIZE ? -ECANCELED : got;
			}
		}
		memcpy(out, &outbox->piece[1 + start], length);
		out += length;
		offset += length;
		size -= length;
	}
	return 0;
}

/* Takes the call with this id in hand. -ENOMSG if that entry is a piece. */
static int load(struct etch_outbox *outbox, uint64_t id)
{
	if (outbox->call_end == id + 1) {
		return 0;
	}
	outbox->call_end = 0;

	int size = etch_log_read(&outbox->log, &outbox->cursor, outbox->descriptor,
				 sizeof(outbox->descriptor), id);

	if (size < 0) {
		return size == -EBADMSG || size == -EMSGSIZE ? -ECANCELED : size;
	}
	if (!decode_descriptor(outbox, (size_t)size)) {
		return -ENOMSG;
	}
	outbox->call.data.read = read_calldata;
	outbox->call.data.context = outbox;
	outbox->call_end = id + 1;
	return 0;
}

static void fill(struct etch_tx *tx, const struct etch_call *call)
{
	if (call->type_set) {
		tx->type = call->type;
	} else if (call->authorizations.size > 0) {
		tx->type = ETCH_TX_EIP7702;
	} else if (call->access_list.size > 0 && tx->type == ETCH_TX_EIP155) {
		tx->type = ETCH_TX_EIP2930;
	}
	tx->deploys = call->deploys;
	memcpy(tx->to, call->to, ETCH_ADDRESS_SIZE);
	tx->value = call->value;
	tx->data = call->data;
	tx->access_list = call->access_list;
	tx->authorizations = call->authorizations;
}

static uint64_t due_ms(void *context, uint64_t first)
{
	(void)context;
	(void)first;
	return 0;
}

static int prepare(void *context, struct etch_job *job, uint64_t limit, bool take_all)
{
	struct etch_outbox *outbox = context;
	int error = -ENOMSG;

	(void)take_all;
	for (job->count = 0; error == -ENOMSG; job->count++) {
		if (job->first + job->count == limit || job->count == UINT16_MAX) {
			return -ECANCELED;
		}
		error = load(outbox, job->first + job->count);
	}
	if (error == 0 && piece_count(outbox->call.data.size) >= job->count) {
		return -ECANCELED;
	}
	return error;
}

static int describe(void *context, struct etch_tx *tx, struct etch_job *job, bool is_new)
{
	struct etch_outbox *outbox = context;
	int error = load(outbox, job->first + job->count - 1);

	if (error != 0) {
		return error == -ENOMSG ? -ECANCELED : error;
	}
	fill(tx, &outbox->call);
	if (is_new && outbox->call.gas_limit != 0) {
		tx->gas_limit = outbox->call.gas_limit;
	}
	return 0;
}

static int upload(void *context, struct etch_rlp_writer *message, uint32_t *position,
		  const struct etch_tx *tx, const struct etch_signed_job *signed_job)
{
	struct etch_outbox *outbox = context;
	const struct etch_signature *signature = &signed_job->signature;
	size_t total = etch_tx_size(tx, signature);
	size_t offset = *position < total - 1 ? *position : 0;

	if (memcmp(outbox->hashed_r, signature->r, sizeof(signature->r)) != 0) {
		memset(outbox->hashed_r, 0, sizeof(outbox->hashed_r));
		RETURN_IF_ERROR(etch_tx_hash(outbox->tx_hash, tx, signature));
		memcpy(outbox->hashed_r, signature->r, sizeof(signature->r));
	}
	etch_rlp_put_u64(message, ETCH_MESSAGE_CALL);
	etch_rlp_put_bytes(message, outbox->log.stream, ETCH_STREAM_SIZE);
	etch_rlp_put_u64(message, tx->nonce);
	etch_rlp_put_bytes(message, outbox->tx_hash, sizeof(outbox->tx_hash));
	etch_rlp_put_u64(message, total);
	etch_rlp_put_u64(message, offset);

	size_t room = message->capacity - message->size - 2 * ETCH_PREFIX_MAX;
	size_t left = total - offset;
	/* A piece of one byte would have no prefix of its own. */
	size_t size = left <= room ? left : room - (left == room + 1);

	*position = size == left ? 0 : (uint32_t)(offset + size);
	return etch_tx_encode(etch_rlp_put_space(message, size), tx, signature, offset, size);
}

void etch_outbox_open(struct etch_outbox *outbox, struct etch_queue *queue,
		      const struct etch_storage *storage, const struct etch_account *account)
{
	static const struct etch_queue_ops ops = {due_ms, prepare};
	static const struct etch_tx_ops tx_ops = {describe, upload};

	memset(outbox, 0, sizeof(*outbox));
	outbox->account = account;
	*queue = (struct etch_queue){&ops, &tx_ops, outbox, &outbox->log};
	outbox->log.storage = storage;
}

static int check(const struct etch_outbox *outbox, const struct etch_call *call)
{
	const struct etch_signer *signer = etch_account_signer(outbox->account);
	const struct etch_identity *identity = etch_account_identity(outbox->account);

	if (identity == NULL) {
		return -ENOENT;
	}
	if (call->data.size > ETCH_CALL_DATA_MAX ||
	    call->access_list.size + call->authorizations.size > ETCH_CALL_LISTS_MAX) {
		return -EMSGSIZE;
	}

	struct etch_tx tx = {.type = ETCH_TX_EIP1559, .chain_id = identity->terms.chain_id};

	fill(&tx, call);

	int error = signer->ops->check(signer->context, &tx);

	/* With no fee yet, only the value can be past the budget. */
	return error == -ERANGE ? -EPERM : error;
}

int etch_outbox_add(struct etch_outbox *outbox, uint64_t *id, const struct etch_call *call)
{
	RETURN_IF_ERROR(check(outbox, call));
	outbox->call_end = 0;
	outbox->piece_end = 0;

	size_t descriptor_size = encode_descriptor(outbox, call);
	size_t pieces = piece_count(call->data.size);

	/* The descriptor, and the gap that it may leave in a sector, are counted in pieces. */
	size_t needed = pieces + (descriptor_size > PIECE_SIZE ? 5 : 1);

	if (etch_log_room(&outbox->log, sizeof(outbox->piece)) < needed) {
		return -ENOSPC;
	}
	outbox->piece[0] = TAG_PIECE;
	for (size_t offset = 0; offset < call->data.size; offset += PIECE_SIZE) {
		size_t left = call->data.size - offset;
		size_t size = left < PIECE_SIZE ? left : PIECE_SIZE;

		RETURN_IF_ERROR(etch_data_read(&call->data, &outbox->piece[1], offset, size));
		RETURN_IF_ERROR(etch_log_append(&outbox->log, outbox->piece, 1 + size, false));
	}
	RETURN_IF_ERROR(etch_log_append(&outbox->log, outbox->descriptor, descriptor_size, true));
	if (id != NULL) {
		*id = outbox->log.next - 1;
	}
	return 0;
}
