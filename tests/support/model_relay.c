#include "model_relay.h"

#include "etch_test.h"

#include <etch/big_endian.h>
#include <etch/crc32.h>
#include <etch/digests.h>
#include <etch/merkle.h>

struct model_relay relay;

static uint8_t down[ETCH_MESSAGE_MAX];

static struct etch_rlp_writer begin(enum etch_message_type type)
{
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(down, sizeof(down));

	etch_rlp_put_u64(&writer, type);
	return writer;
}

static void deliver(struct etch_rlp_writer *writer)
{
	etch_rlp_end_list(writer, 0);
	etch_notary_receive(&rig.notary, writer->buffer, writer->size);
}

static void send_numbers(enum etch_message_type type, const uint64_t *numbers, size_t count)
{
	struct etch_rlp_writer writer = begin(type);

	for (size_t i = 0; i < count; i++) {
		etch_rlp_put_u64(&writer, numbers[i]);
	}
	deliver(&writer);
}

static void sign_and_deliver(struct etch_rlp_writer *writer, const uint8_t key[32],
			     const char *purpose, const uint8_t *body, size_t size)
{
	uint8_t signature[65];

	test_sign_notice(signature, key, purpose, etch_notary_identity(&rig.notary)->address, body,
			 size);
	etch_rlp_put_bytes(writer, signature, sizeof(signature));
	deliver(writer);
}

static bool has_outcome(uint64_t nonce)
{
	const struct model_tx *tx = &relay.txs[nonce];

	return tx->held && (tx->is_call || tx->outcome != ETCH_OUTCOME_SUCCEEDED);
}

void relay_send_final(const uint8_t key[32], uint64_t first, uint64_t end, uint64_t nonce)
{
	struct etch_rlp_writer writer = begin(ETCH_MESSAGE_FINAL);
	size_t body = writer.size;

	etch_rlp_put_u64(&writer, rig.policy.terms.chain_id);
	etch_rlp_put_bytes(&writer, rig.policy.terms.notary, ETCH_ADDRESS_SIZE);
	etch_rlp_put_bytes(&writer, rig.notary.log.stream, ETCH_STREAM_SIZE);
	etch_rlp_put_u64(&writer, first);
	etch_rlp_put_u64(&writer, end);
	etch_rlp_put_u64(&writer, nonce);

	size_t outcomes = writer.size;

	for (uint64_t n = relay.oldest, listed = 0; n < relay.final && listed < ETCH_OUTCOMES_MAX;
	     n++) {
		size_t item = writer.size;

		if (has_outcome(n)) {
			etch_rlp_put_u64(&writer, n);
			etch_rlp_put_u64(&writer, relay.txs[n].outcome);
			etch_rlp_put_bytes(&writer, relay.txs[n].root, 32);
			etch_rlp_end_list(&writer, item);
			listed++;
		}
	}
	etch_rlp_end_list(&writer, outcomes);
	etch_rlp_end_list(&writer, body);
	sign_and_deliver(&writer, key, "Etch final v1\n", &down[body], writer.size - body);
}

void relay_send_resign(uint64_t nonce, uint64_t fee, uint64_t gas_limit)
{
	send_numbers(ETCH_MESSAGE_RESIGN, (uint64_t[]){nonce, fee / 10, fee, gas_limit}, 4);
}

void relay_send_sweep(uint64_t nonce, uint64_t value)
{
	send_numbers(ETCH_MESSAGE_SWEEP, (uint64_t[]){nonce, value, relay.gas_limit}, 3);
}

void relay_send_policy(const uint8_t key[32], const struct etch_policy *policy)
{
	uint8_t bytes[ETCH_POLICY_SIZE_MAX];
	uint8_t signature[65];
	size_t size = test_policy_encode(bytes, policy);
	struct etch_rlp_writer writer = begin(ETCH_MESSAGE_POLICY);

	test_sign_update(signature, key, etch_notary_identity(&rig.notary)->address, bytes, size);
	etch_rlp_put_bytes(&writer, bytes, size);
	etch_rlp_put_bytes(&writer, signature, sizeof(signature));
	deliver(&writer);
}

void relay_switch_to(uint8_t aggregator)
{
	rig.policy.format = 2;
	rig.policy.terms.version++;
	memset(rig.policy.terms.aggregator, aggregator, ETCH_ADDRESS_SIZE);
	relay_send_policy(rig_owner_key, &rig.policy);
}

static uint32_t leaves_held(const struct model_tx *tx)
{
	uint32_t count = 0;

	while (count < tx->count && relay.leaves[tx->first + count].size > 0) {
		count++;
	}
	return count;
}

static uint64_t stored(void)
{
	uint64_t nonce = relay.oldest;

	while (nonce < MODEL_NONCES - 1 && relay.txs[nonce].held) {
		nonce++;
	}
	return nonce;
}

static struct model_tx *signed_at(uint64_t first)
{
	for (struct model_tx *batch = relay.batches; batch < &relay.batches[MODEL_SIGNED];
	     batch++) {
		if (batch->count > 0 && batch->first == first) {
			return batch;
		}
	}
	return NULL;
}

/* Returns the stored index. */
static uint64_t stored_index(uint64_t *resume)
{
	for (uint64_t index = relay.first;;) {
		const struct model_tx *batch = signed_at(index);
		bool counts = batch != NULL && batch->destination == relay.destination;

		if (relay.leaves[index].committed) {
			index++;
		} else if (counts && batch->held) {
			index += batch->count;
		} else {
			*resume = counts ? leaves_held(batch) : 0;
			return index;
		}
	}
}

static void send_progress(uint64_t tag)
{
	uint64_t nonce = stored();
	uint64_t resume;
	uint64_t index = stored_index(&resume);

	send_numbers(ETCH_MESSAGE_PROGRESS,
		     (uint64_t[]){tag, nonce, leaves_held(&relay.txs[nonce]), relay.included,
				  relay.hold, ETCH_TX_EIP1559, relay.fee / 10, relay.fee,
				  relay.gas_limit, index, resume},
		     relay.destination != 0 ? 11 : 9);
}

static void send_true_final(void)
{
	uint64_t end = relay.first;

	while (relay.leaves[end].committed) {
		end++;
	}
	if (end > relay.first || relay.final > relay.oldest) {
		relay_send_final(rig_relay_key, relay.first, end, relay.final);
	}
}

static void commit(const struct model_tx *batch, bool is_direct)
{
	for (uint32_t i = 0; i < batch->count; i++) {
		struct model_leaf *leaf = &relay.leaves[batch->first + i];

		CHECK(!(leaf->is_direct && is_direct));
		CHECK(!leaf->committed ||
		      memcmp(leaf->under, batch->root, sizeof(leaf->under)) == 0);
		memcpy(leaf->under, batch->root, sizeof(leaf->under));
		leaf->committed = true;
		leaf->is_direct |= is_direct;
	}
}

static bool close_round(void)
{
	bool closed = false;

	for (struct model_tx *batch = relay.batches; batch < &relay.batches[MODEL_SIGNED];
	     batch++) {
		if (batch->held && batch->destination == relay.destination) {
			commit(batch, false);
			*batch = (struct model_tx){0};
			closed = true;
		}
	}
	return closed;
}

/* Returns whether anything happened. */
static bool run_chain(void)
{
	uint64_t before = relay.included + relay.final;

	for (; relay.mines && relay.txs[relay.included].held; relay.included++) {
		struct model_tx *tx = &relay.txs[relay.included];

		tx->outcome = tx->outcome == 0 ? ETCH_OUTCOME_SUCCEEDED : tx->outcome;
	}
	for (; relay.finalises && relay.final < relay.included; relay.final++) {
		const struct model_tx *tx = &relay.txs[relay.final];

		if (tx->outcome == ETCH_OUTCOME_SUCCEEDED) {
			commit(tx, true);
		}
	}
	return (relay.closes_rounds && close_round()) || relay.included + relay.final != before;
}

static uint8_t destination_of(const uint8_t *contract, const uint8_t *aggregator)
{
	return (uint8_t)(1 + etch_crc32(etch_crc32(0, contract, ETCH_ADDRESS_SIZE), aggregator,
					ETCH_ADDRESS_SIZE) %
				     255);
}

static void send_clock(uint64_t tag, const uint8_t *challenge)
{
	struct etch_rlp_writer writer = begin(ETCH_MESSAGE_CLOCK);
	uint64_t unix_ms = relay.epoch_ms + rig.signer.clock.now_ms;
	uint8_t signature[65];

	rig.signer.clock.now_ms += relay.late_ms;
	relay.late_ms = 0;
	etch_rlp_put_u64(&writer, tag);
	etch_rlp_put_u64(&writer, unix_ms);
	etch_rlp_put_u64(&writer, relay.clock_block);
	etch_rlp_put_bytes(&writer, rig_owner_key, 32);
	if (challenge != NULL) {
		test_sign_time(signature, rig_relay_key, etch_notary_identity(&rig.notary)->address,
			       challenge, unix_ms);
		etch_rlp_put_bytes(&writer, signature, sizeof(signature));
	}
	deliver(&writer);
}

static void hear_poll(struct etch_rlp_reader *reader)
{
	uint64_t tag = etch_rlp_get_u64(reader);

	CHECK_EQUAL(etch_rlp_get_u64(reader), rig.policy.terms.chain_id);

	struct etch_span contract = etch_rlp_get_bytes(reader);

	etch_rlp_get_bytes(reader);
	relay.oldest = etch_rlp_get_u64(reader);
	etch_rlp_get_u64(reader);
	relay.first = etch_rlp_get_u64(reader);
	etch_rlp_get_u64(reader);
	relay.reported_state = etch_rlp_get_u32(reader);
	relay.polls++;

	uint32_t wants_clock = etch_rlp_get_u32(reader);

	etch_rlp_get_u32(reader);
	CHECK_BYTES(etch_rlp_get_bytes(reader).bytes, rig.policy.terms.relay, 4);

	struct etch_span aggregator = etch_rlp_get_bytes(reader);

	relay.destination =
		aggregator.size == 0 ? 0 : destination_of(contract.bytes, aggregator.bytes);
	if (wants_clock != 0 && relay.clock_block != 0) {
		send_clock(tag, wants_clock == 2 ? etch_rlp_get_bytes(reader).bytes : NULL);
	}
	send_true_final();
	send_progress(tag);
}

static void hear_leaves(struct etch_rlp_reader *reader, uint64_t index)
{
	struct etch_rlp_reader list = etch_rlp_get_list(reader);
	uint8_t time[ETCH_LEAF_TIME_SIZE] = {0};

	for (; etch_rlp_more(&list); index++) {
		struct etch_span item = etch_rlp_get_bytes(&list);
		struct model_leaf *leaf = &relay.leaves[index];
		size_t shared = item.bytes[0] >> 4 & 7;

		CHECK(index < MODEL_LEAVES - 1 && item.size + shared < sizeof(leaf->bytes));
		leaf->size = (uint8_t)(item.size + shared);
		leaf->bytes[1] = item.bytes[0] & 0x8f;
		memcpy(&leaf->bytes[2], time, shared);
		memcpy(&leaf->bytes[2 + shared], &item.bytes[1], item.size - 1);
		memcpy(time, &leaf->bytes[2], sizeof(time));
	}
}

/* Reads an EIP-1559 transaction up to its calldata. */
static struct model_tx *hear_tx(struct etch_span *calldata, struct etch_span raw, bool *failed)
{
	struct etch_rlp_reader whole = ETCH_RLP_READER(&raw.bytes[1], raw.size - 1, failed);
	struct etch_rlp_reader fields = etch_rlp_get_list(&whole);

	etch_rlp_get_u64(&fields);

	uint64_t nonce = etch_rlp_get_u64(&fields);
	struct model_tx *tx = &relay.txs[nonce % MODEL_NONCES];

	CHECK(nonce < MODEL_NONCES - 1);
	etch_rlp_get_u64(&fields);
	tx->fee = etch_rlp_get_u64(&fields);
	tx->gas_limit = (uint32_t)etch_rlp_get_u64(&fields);
	etch_rlp_get_bytes(&fields);
	etch_rlp_get_bytes(&fields);
	*calldata = etch_rlp_get_bytes(&fields);
	return tx;
}

static void hear_commit(struct etch_rlp_reader *reader)
{
	struct etch_span calldata;
	struct model_tx *tx = hear_tx(&calldata, etch_rlp_get_bytes(reader), reader->failed);

	CHECK_EQUAL(calldata.size, 68);
	if (tx->held && tx < &relay.txs[relay.included]) {
		return;
	}
	tx->first = (uint16_t)etch_get_be64(&calldata.bytes[14]);
	tx->count = (uint16_t)(calldata.bytes[24] << 8 | calldata.bytes[25]);
	tx->held &= memcmp(tx->root, &calldata.bytes[36], 32) == 0;
	memcpy(tx->root, &calldata.bytes[36], 32);
	hear_leaves(reader, tx->first);
	tx->is_salted = calldata.bytes[4] == 2;
	if (tx->is_salted) {
		etch_rlp_get_fixed(reader, tx->seed, sizeof(tx->seed));
	}
}

static void hear_signed(struct etch_rlp_reader *reader)
{
	struct etch_terms terms = rig.policy.terms;
	uint8_t commitment[ETCH_COMMITMENT_SIZE];
	uint8_t signature[65];
	uint8_t digest[32];

	etch_rlp_get_fixed(reader, commitment, 32);
	etch_rlp_get_fixed(reader, &commitment[32], 32);
	etch_rlp_get_fixed(reader, terms.notary, ETCH_ADDRESS_SIZE);
	etch_rlp_get_fixed(reader, terms.aggregator, ETCH_ADDRESS_SIZE);
	etch_rlp_get_fixed(reader, signature, sizeof(signature));
	etch_commitment_digest(digest, &terms, commitment);
	CHECK(etch_address_signed(etch_notary_identity(&rig.notary)->address, digest, signature));
	relay.signed_messages++;

	uint64_t first = etch_get_be64(&commitment[10]);
	struct model_tx *batch = signed_at(first);

	for (size_t i = 0; batch == NULL; i++) {
		CHECK(i < MODEL_SIGNED);
		batch = relay.batches[i].count == 0 ? &relay.batches[i] : NULL;
	}
	/* The device must never contradict what the relay has told it is stored. */
	CHECK(!batch->held || memcmp(batch->root, &commitment[32], 32) == 0);
	*batch = (struct model_tx){.first = (uint16_t)first,
				   .count = (uint16_t)etch_get_be32(&commitment[18]),
				   .is_salted = commitment[0] == 2,
				   .destination = destination_of(terms.notary, terms.aggregator)};
	memcpy(batch->root, &commitment[32], 32);
	hear_leaves(reader, first);
	if (batch->is_salted) {
		etch_rlp_get_fixed(reader, batch->seed, sizeof(batch->seed));
	}
}

static void hear_call(struct etch_rlp_reader *reader)
{
	etch_rlp_get_bytes(reader);

	struct model_tx *tx = &relay.txs[etch_rlp_get_u64(reader) % MODEL_NONCES];

	etch_rlp_get_fixed(reader, tx->root, 32);

	uint32_t size = etch_rlp_get_u32(reader);
	uint32_t offset = etch_rlp_get_u32(reader);
	struct etch_span piece = etch_rlp_get_bytes(reader);
	struct etch_span calldata;
	uint8_t hash[32];

	CHECK(offset + piece.size <= size && size <= sizeof(relay.call));
	memcpy(&relay.call[offset], piece.bytes, piece.size);
	etch_hasher_keccak256.digest(NULL, hash, relay.call, size);
	if (memcmp(hash, tx->root, 32) == 0) {
		CHECK(hear_tx(&calldata, (struct etch_span){relay.call, size}, reader->failed) ==
		      tx);
		tx->call_size = (uint16_t)calldata.size;
		tx->is_call = tx->held = true;
		send_progress(0);
	}
}

/* @p subject is what a refusal names: the nonce, or a signed batch's first index. */
static void check_batch(struct model_tx *tx, uint64_t subject)
{
	if (tx->held || tx->count == 0 || leaves_held(tx) < tx->count) {
		return;
	}

	struct etch_merkle tree;
	struct etch_salts salts;
	uint8_t root[32];

	etch_salts_init(&salts, tx->seed, rig.notary.log.stream);
	etch_merkle_init(&tree, rig.config.hasher);
	for (uint32_t i = tx->first; i < tx->first + tx->count; i++) {
		uint8_t leaf[sizeof(relay.leaves[i].bytes) + ETCH_SALT_SIZE];
		size_t size = relay.leaves[i].size;

		memcpy(leaf, relay.leaves[i].bytes, 1 + size);
		if (tx->is_salted) {
			etch_salts_apply(&salts, &leaf[1], size);
			size += ETCH_SALT_SIZE;
		}
		CHECK_OK(etch_merkle_add(&tree, leaf, size));
	}
	CHECK_OK(etch_merkle_root(&tree, root));
	tx->held = memcmp(root, tx->root, sizeof(root)) == 0;
	if (tx->held) {
		send_progress(0);
		return;
	}
	memset(&relay.leaves[tx->first], 0, tx->count * sizeof(relay.leaves[0]));
	tx->count = 0;
	send_numbers(ETCH_MESSAGE_REFUSED, (uint64_t[]){subject, ETCH_REASON_ROOT_MISMATCH, 0}, 3);
}

static void hear(const uint8_t *message, size_t size)
{
	bool failed = false;
	struct etch_rlp_reader whole = ETCH_RLP_READER(message, size, &failed);
	struct etch_rlp_reader reader = etch_rlp_get_list(&whole);
	uint32_t type = etch_rlp_get_u32(&reader);

	if (type == ETCH_MESSAGE_POLL) {
		hear_poll(&reader);
	} else if (type == ETCH_MESSAGE_COMMIT) {
		hear_commit(&reader);
	} else if (type == ETCH_MESSAGE_SIGNED) {
		hear_signed(&reader);
	} else if (type == ETCH_MESSAGE_CALL) {
		hear_call(&reader);
	} else {
		CHECK_EQUAL(type, ETCH_MESSAGE_LEAVES);
		etch_rlp_get_bytes(&reader);
		hear_leaves(&reader, etch_rlp_get_u64(&reader));
	}
	CHECK(!failed);
	for (size_t nonce = 0; nonce < MODEL_NONCES; nonce++) {
		check_batch(&relay.txs[nonce], nonce);
	}
	for (size_t i = 0; i < MODEL_SIGNED; i++) {
		check_batch(&relay.batches[i], relay.batches[i].first);
	}
}

void relay_init(void)
{
	memset(&relay, 0, sizeof(relay));
	relay.mines = relay.finalises = relay.closes_rounds = true;
	relay.clock_block = 7;
	relay.epoch_ms = 1800000000000;
	relay.fee = 100;
	relay.gas_limit = 30000;
}

void relay_serve(uint64_t duration_ms)
{
	static uint8_t up[ETCH_MESSAGE_MAX];
	uint64_t *now_ms = &rig.signer.clock.now_ms;
	uint64_t end_ms = *now_ms + duration_ms;

	for (uint32_t steps = 0; !rig.power.off; steps++) {
		uint64_t wake_ms;
		size_t size = etch_notary_step(&rig.notary, up, &wake_ms);

		CHECK(steps < 10000);
		if (size > 0) {
			if (test_random(&rig.power.random) % 100 >= relay.loss_percent) {
				hear(up, size);
			}
		} else if (run_chain()) {
			send_true_final();
			send_progress(0);
		} else if (wake_ms > end_ms) {
			*now_ms = end_ms;
			return;
		} else if (wake_ms > *now_ms) {
			*now_ms = wake_ms;
		}
	}
}

uint32_t relay_count_kind(enum etch_leaf_kind kind)
{
	uint32_t count = 0;

	for (size_t i = 0; i < MODEL_LEAVES; i++) {
		count += relay.leaves[i].committed &&
			 etch_leaf_kind(&relay.leaves[i].bytes[1]) == kind;
	}
	return count;
}

void relay_check_serials(uint32_t count)
{
	uint32_t next = 0;

	for (const struct model_leaf *leaf = relay.leaves; leaf->committed; leaf++) {
		if (etch_leaf_kind(&leaf->bytes[1]) == ETCH_LEAF_READING) {
			CHECK_EQUAL(leaf->bytes[1 + ETCH_LEAF_HEADER_SIZE], next++);
		}
	}
	CHECK_EQUAL(next, count);
}
