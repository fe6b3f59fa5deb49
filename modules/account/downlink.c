#include <etch/protocol.h>

#include <errno.h>

#define SIGNATURE_SIZE   65
#define REFUSAL_TEXT_MAX 120

/* Far above any real nonce or index, and low enough that adding to one cannot wrap. */
#define COUNTER_LIMIT (1ULL << 62)

static void require(struct etch_rlp_reader *reader, bool condition)
{
	*reader->failed |= !condition;
}

static const uint8_t *get_sized(struct etch_rlp_reader *reader, size_t size)
{
	struct etch_span item = etch_rlp_get_bytes(reader);

	require(reader, item.size == size);
	return item.bytes;
}

static uint64_t get_counter(struct etch_rlp_reader *reader)
{
	uint64_t value = etch_rlp_get_u64(reader);

	require(reader, value < COUNTER_LIMIT);
	return value;
}

static void get_price(struct etch_rlp_reader *reader, struct etch_price *out)
{
	static const struct etch_u256 fee_limit = {.bytes[15] = 1};

	etch_rlp_get_u256(reader, &out->tip);
	etch_rlp_get_u256(reader, &out->fee);
	out->gas_limit = etch_rlp_get_u64(reader);
	require(reader, etch_u256_compare(&out->tip, &fee_limit) < 0 &&
				etch_u256_compare(&out->fee, &fee_limit) < 0);
}

static void get_progress(struct etch_rlp_reader *reader, struct etch_progress *out)
{
	out->tag = etch_rlp_get_u32(reader);
	out->stored = get_counter(reader);
	out->resume = etch_rlp_get_u32(reader);
	out->included = get_counter(reader);
	out->hold = etch_rlp_get_u32(reader);

	uint32_t type = etch_rlp_get_u32(reader);

	require(reader, type == ETCH_TX_EIP155 || type == ETCH_TX_EIP1559);
	out->type = type == ETCH_TX_EIP155 ? ETCH_TX_EIP155 : ETCH_TX_EIP1559;
	get_price(reader, &out->price);
	out->has_index = etch_rlp_more(reader);
	out->stored_index = out->has_index ? get_counter(reader) : 0;
	out->resume_leaves = out->has_index ? etch_rlp_get_u32(reader) : 0;
}

static void get_final(struct etch_rlp_reader *reader, struct etch_final *out)
{
	struct etch_span before = reader->rest;
	struct etch_rlp_reader body = etch_rlp_get_list(reader);

	out->body = (struct etch_span){before.bytes, before.size - reader->rest.size};
	out->signature = get_sized(reader, SIGNATURE_SIZE);
	out->chain_id = etch_rlp_get_u64(&body);
	out->notary = get_sized(&body, ETCH_ADDRESS_SIZE);
	out->stream = get_sized(&body, ETCH_STREAM_SIZE);
	out->first = get_counter(&body);
	out->end = get_counter(&body);
	out->nonce = get_counter(&body);

	struct etch_rlp_reader list = etch_rlp_get_list(&body);
	size_t count = 0;

	for (; count < ETCH_OUTCOMES_MAX && etch_rlp_more(&list); count++) {
		struct etch_rlp_reader item = etch_rlp_get_list(&list);

		out->outcomes[count].nonce = get_counter(&item);

		uint32_t outcome = etch_rlp_get_u32(&item);

		require(reader,
			outcome >= ETCH_OUTCOME_SUCCEEDED && outcome <= ETCH_OUTCOME_NONCE_TAKEN);
		out->outcomes[count].outcome = (enum etch_outcome)outcome;
		out->outcomes[count].tx_hash = get_sized(&item, 32);
	}
	out->outcome_count = count;
}

int etch_downlink_decode(struct etch_downlink *out, const uint8_t *message, size_t size)
{
	bool failed = size > ETCH_MESSAGE_MAX;
	struct etch_rlp_reader whole = ETCH_RLP_READER(message, size, &failed);
	struct etch_rlp_reader reader = etch_rlp_get_list(&whole);
	uint32_t type = etch_rlp_get_u32(&reader);

	require(&reader, !etch_rlp_more(&whole));
	switch (type) {
	case ETCH_MESSAGE_PROGRESS:
		get_progress(&reader, &out->progress);
		break;
	case ETCH_MESSAGE_FINAL:
		get_final(&reader, &out->final);
		break;
	case ETCH_MESSAGE_RESIGN:
		out->resign.nonce = get_counter(&reader);
		get_price(&reader, &out->resign.price);
		require(&reader, out->resign.price.gas_limit != 0);
		break;
	case ETCH_MESSAGE_REFUSED:
		out->refused.nonce = etch_rlp_get_u64(&reader);
		out->refused.reason = etch_rlp_get_u32(&reader);
		out->refused.text = etch_rlp_get_bytes(&reader);
		require(&reader, out->refused.text.size <= REFUSAL_TEXT_MAX);
		break;
	case ETCH_MESSAGE_CLOCK:
		out->clock.tag = etch_rlp_get_u32(&reader);
		out->clock.unix_ms = etch_rlp_get_u64(&reader);
		out->clock.block_number = etch_rlp_get_u64(&reader);
		etch_rlp_get_fixed(&reader, out->clock.block_hash, sizeof(out->clock.block_hash));
		require(&reader, out->clock.unix_ms < ETCH_TIME_LIMIT_MS);
		out->clock.signature =
			etch_rlp_more(&reader) ? get_sized(&reader, SIGNATURE_SIZE) : NULL;
		break;
	case ETCH_MESSAGE_POLICY:
		out->policy.policy = etch_rlp_get_bytes(&reader);
		out->policy.signature = get_sized(&reader, SIGNATURE_SIZE);
		break;
	case ETCH_MESSAGE_SWEEP:
		out->sweep.nonce = get_counter(&reader);
		etch_rlp_get_u256(&reader, &out->sweep.value);
		out->sweep.gas_limit = etch_rlp_get_u64(&reader);
		break;
	default:
		return failed ? -EBADMSG : -ENOMSG;
	}
	out->type = (enum etch_message_type)type;
	return failed ? -EBADMSG : 0;
}
