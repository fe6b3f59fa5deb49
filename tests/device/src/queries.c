/* Asking the relay about the chain. */
#include "etch_test.h"
#include "model_asker.h"
#include "rig.h"

#include <etch/keccak.h>

#include <errno.h>

TEST_SUITE(queries);

#define REPLY_MS 3000

struct bench {
	struct model_asker asker;
	uint8_t sent[ETCH_MESSAGE_MAX];
	size_t sent_size;
	uint64_t wake_ms;
};

static size_t step_at(struct bench *bench, uint64_t now_ms, uint32_t reply_ms)
{
	bench->wake_ms = ETCH_NEVER;

	size_t size = etch_query_client_step(&bench->asker.client, bench->sent, &bench->wake_ms,
					     &bench->asker.identity, now_ms, reply_ms);

	bench->sent_size = size > 0 ? size : bench->sent_size;
	return size;
}

static int start(struct bench *bench)
{
	return etch_query_client_start(&bench->asker.client, &bench->asker.query,
				       &bench->asker.entropy);
}

static void ask(struct bench *bench)
{
	CHECK_OK(start(bench));
	CHECK(step_at(bench, 0, REPLY_MS) > 0);
}

/* Returns how the query stands after it. */
static int deliver(struct bench *bench, const uint8_t *message, size_t size)
{
	etch_query_client_receive(&bench->asker.client, (struct etch_span){message, size},
				  &bench->asker.identity);
	return bench->asker.query.error;
}

/* The answer that ethers made, under the challenge of the latest query. */
static int deliver_vector(struct bench *bench)
{
	uint8_t message[sizeof(MODEL_ANSWER) / 2];
	size_t size = test_unhex(message, MODEL_ANSWER);

	memset(&message[4], bench->asker.challenge_byte - 1, ETCH_QUERY_CHALLENGE_SIZE);
	return deliver(bench, message, size);
}

/* Answers what was last sent, with a result of zeros. */
static int answer(struct bench *bench, const uint8_t key[32], uint32_t status, size_t size)
{
	static const uint8_t zeros[80];
	uint8_t bytes[200];
	uint8_t hash[32];
	uint8_t signature[65];
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(bytes, sizeof(bytes));

	etch_rlp_put_u64(&writer, 31337);
	etch_keccak256(hash, bench->sent, bench->sent_size);
	etch_rlp_put_bytes(&writer, hash, sizeof(hash));
	etch_rlp_put_u64(&writer, 9);
	etch_rlp_put_u64(&writer, status);
	etch_keccak256(hash, zeros, size);
	etch_rlp_put_bytes(&writer, hash, sizeof(hash));
	etch_rlp_end_list(&writer, 0);
	test_sign_notice(signature, key, "Etch answer v1\n", bench->asker.identity.address, bytes,
			 writer.size);

	writer.size = 0;
	etch_rlp_put_u64(&writer, ETCH_MESSAGE_ANSWER);
	etch_rlp_put_bytes(&writer, bench->asker.client.challenge, ETCH_QUERY_CHALLENGE_SIZE);
	etch_rlp_put_u64(&writer, 9);
	etch_rlp_put_u64(&writer, status);
	etch_rlp_put_bytes(&writer, zeros, size);
	etch_rlp_put_bytes(&writer, signature, sizeof(signature));
	etch_rlp_end_list(&writer, 0);
	return deliver(bench, bytes, writer.size);
}

TEST(queries, and_their_answers_are_as_ethers_makes_them)
{
	struct bench bench;

	model_asker_init(&bench.asker);
	ask(&bench);
	CHECK_HEX(bench.sent, bench.sent_size, MODEL_QUERY);
	CHECK_OK(deliver_vector(&bench));
	CHECK_EQUAL(bench.asker.query.block_number, 70000);
	CHECK_EQUAL(bench.asker.query.result.size, 32);
	CHECK_EQUAL(bench.asker.query.result.bytes[31], 42);
	CHECK_EQUAL(step_at(&bench, 100000, REPLY_MS), 0);
	CHECK(bench.wake_ms == ETCH_NEVER);
}

TEST(queries, ignore_an_answer_with_any_byte_changed)
{
	struct bench bench;
	uint8_t message[sizeof(MODEL_ANSWER) / 2];
	size_t size = test_unhex(message, MODEL_ANSWER);

	model_asker_init(&bench.asker);
	ask(&bench);
	for (size_t i = 0; i < size; i++) {
		message[i] ^= 1;
		CHECK_EQUAL(deliver(&bench, message, size), -EINPROGRESS);
		message[i] ^= 1;
		CHECK_EQUAL(deliver(&bench, message, i), -EINPROGRESS);
	}
	CHECK_EQUAL(answer(&bench, rig_owner_key, 1, 32), -EINPROGRESS);
	CHECK_EQUAL(bench.asker.query.result.size, 0);
	CHECK_OK(deliver(&bench, message, size));
}

TEST(queries, ignore_an_answer_to_an_earlier_query)
{
	struct bench bench;

	model_asker_init(&bench.asker);
	ask(&bench);
	CHECK_OK(deliver_vector(&bench));
	CHECK_OK(start(&bench));
	CHECK_EQUAL(deliver_vector(&bench), -EINPROGRESS);
	CHECK(step_at(&bench, 0, REPLY_MS) > 0);
	CHECK_EQUAL(deliver_vector(&bench), -EINPROGRESS);
}

TEST(queries, ignore_an_answer_for_another_device_chain_contract_or_call)
{
	for (int change = 0; change < 5; change++) {
		struct bench bench;

		model_asker_init(&bench.asker);
		bench.asker.identity.address[0] ^= change == 0;
		bench.asker.identity.terms.chain_id ^= change == 1;
		bench.asker.contract[0] ^= change == 2;
		bench.asker.query.data.size -= change == 3;
		bench.asker.query.capacity -= change == 4;
		ask(&bench);
		CHECK_EQUAL(deliver_vector(&bench), -EINPROGRESS);
	}
}

TEST(queries, that_were_given_up_take_no_answer)
{
	struct bench bench;

	model_asker_init(&bench.asker);
	ask(&bench);
	CHECK_EQUAL(start(&bench), -EBUSY);
	etch_query_client_end(&bench.asker.client, -ETIMEDOUT);
	CHECK_EQUAL(deliver_vector(&bench), -ETIMEDOUT);
	CHECK_EQUAL(bench.asker.buffer[31], 0);
}

TEST(queries, follow_a_change_of_relay_key)
{
	struct bench bench;

	model_asker_init(&bench.asker);
	ask(&bench);
	test_address_of(bench.asker.identity.terms.relay, rig_owner_key);
	CHECK_EQUAL(deliver_vector(&bench), -EINPROGRESS);
	CHECK(step_at(&bench, REPLY_MS, REPLY_MS) > 0);
	CHECK_BYTES(&bench.sent[bench.sent_size - 4], bench.asker.identity.terms.relay, 4);
	CHECK_EQUAL(answer(&bench, rig_relay_key, 1, 32), -EINPROGRESS);
	CHECK_OK(answer(&bench, rig_owner_key, 1, 32));
}

TEST(queries, are_repeated_less_and_less_often_and_a_late_answer_counts)
{
	static const uint32_t waits[] = {3000, 6000, 12000, 24000, 48000, 60000, 60000};
	struct bench bench;
	uint64_t now = 0;

	model_asker_init(&bench.asker);
	ask(&bench);
	for (size_t i = 0; i < sizeof(waits) / sizeof(waits[0]); i++) {
		now += waits[i];
		CHECK_EQUAL(step_at(&bench, now - 1, REPLY_MS), 0);
		CHECK_EQUAL(bench.wake_ms, now);
		CHECK(step_at(&bench, now, REPLY_MS) > 0);
	}

	/* A new link, whose replies take ten minutes. */
	etch_query_client_resend(&bench.asker.client);
	for (int i = 0; i < 2; i++, now += 600000) {
		CHECK(step_at(&bench, now, 600000) > 0);
		CHECK_EQUAL(bench.wake_ms, now + 600000);
	}
	CHECK_OK(deliver_vector(&bench));
}

TEST(queries, end_as_the_relay_says_and_never_overrun_their_buffer)
{
	static const struct {
		uint32_t status;
		uint32_t size;
		int error;
		uint32_t kept;
	} cases[] = {{1, 0, 0, 0},        {1, 64, 0, 64},       {1, 65, -EMSGSIZE, 0},
		     {2, 4, -ENOEXEC, 4}, {3, 0, -EMSGSIZE, 0}, {4, 0, -EAGAIN, 0},
		     {99, 0, -EAGAIN, 0}};
	struct bench bench;

	model_asker_init(&bench.asker);
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		ask(&bench);
		CHECK_EQUAL(answer(&bench, rig_relay_key, cases[i].status, cases[i].size),
			    cases[i].error);
		CHECK_EQUAL(bench.asker.query.result.size, cases[i].kept);
	}
}

TEST(queries, for_the_balance_have_no_data_and_take_one_word)
{
	struct bench bench;

	model_asker_init(&bench.asker);
	bench.asker.query.to = NULL;
	CHECK_EQUAL(start(&bench), -EINVAL);
	bench.asker.query.data.size = 0;
	ask(&bench);
	CHECK_HEX(bench.sent, bench.sent_size,
		  "da0790c4c4c4c4c4c4c4c4c4c4c4c4c4c4c4c4808040842b5ad5c4");
	CHECK_EQUAL(answer(&bench, rig_relay_key, 1, 31), -EBADMSG);
	ask(&bench);
	CHECK_OK(answer(&bench, rig_relay_key, 1, 32));
}

static int read_ones(void *context, uint8_t *out, size_t offset, size_t size)
{
	(void)offset;
	memset(out, 1, size);
	return *(const int *)context;
}

TEST(queries, take_data_up_to_the_limit_and_end_if_it_cannot_be_read)
{
	struct bench bench;
	int error = 0;

	model_asker_init(&bench.asker);
	bench.asker.query.data = (struct etch_data){
		.size = ETCH_QUERY_DATA_MAX + 1, .read = read_ones, .context = &error};
	CHECK_EQUAL(start(&bench), -EMSGSIZE);
	bench.asker.query.data.size--;
	ask(&bench);
	CHECK_EQUAL(bench.sent_size, 3 + 1 + 17 + 21 + 3 + ETCH_QUERY_DATA_MAX + 1 + 5);
	error = -EIO;
	CHECK_EQUAL(step_at(&bench, REPLY_MS, REPLY_MS), 0);
	CHECK_EQUAL(bench.asker.query.error, -EIO);

	error = 0;
	bench.asker.query.data.size = 1;
	ask(&bench);
	CHECK_HEX(&bench.sent[40], 2, "0140");
}
