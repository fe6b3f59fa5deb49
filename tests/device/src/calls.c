/* Transactions other than commits. */
#include "etch_test.h"
#include "model_relay.h"

#include <errno.h>

TEST_SUITE(calls);

static size_t fail_at;

static int read_calldata(void *context, uint8_t *out, size_t offset, size_t size)
{
	(void)context;
	for (size_t i = 0; i < size; i++) {
		out[i] = (uint8_t)((offset + i) % 251);
	}
	return offset + size > fail_at ? -EIO : 0;
}

static void prepare(void)
{
	/* [[0xdddd..., 0x00010203]] */
	static uint8_t allowed[27] = {0xda, 0x94, [22] = 0x84, 0, 1, 2, 3};

	memset(&allowed[2], 0xdd, ETCH_ADDRESS_SIZE);
	rig_init(8, 1);
	rig.policy.calls = (struct etch_span){allowed, sizeof(allowed)};
}

static void launch(void)
{
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	relay_init();
	fail_at = SIZE_MAX;
}

static void start(void)
{
	prepare();
	launch();
}

static int send_value(uint64_t *id, size_t size, uint64_t value)
{
	struct etch_call call = {.data = {.size = size, .read = read_calldata}};

	memset(call.to, 0xdd, sizeof(call.to));
	etch_u256_set(&call.value, value);
	return etch_notary_send(&rig.notary, id, &call);
}

static int send_call(uint64_t *id, size_t size)
{
	return send_value(id, size, 0);
}

/* Sends a call whose value leaves the budget room for this fee on 30,000 gas, and no more. */
static void send_leaving_room_for(uint64_t fee)
{
	const uint64_t budget = 1000000000;

	prepare();
	etch_u256_set(&rig.policy.terms.budget, budget);
	rig.policy.terms.max_fee = rig.policy.terms.budget;
	rig.policy.max_value = rig.policy.terms.budget;
	launch();
	relay.gas_limit = 30000;
	relay.mines = false;
	CHECK_OK(send_value(NULL, 4, budget - fee * relay.gas_limit));
	relay_serve(0);
}

TEST(calls, share_nonces_with_batches_and_learn_their_outcome)
{
	const struct etch_event *outcome = &rig.last_events[ETCH_EVENT_OUTCOME];
	uint64_t id;

	start();
	relay.txs[0].outcome = ETCH_OUTCOME_REVERTED;
	CHECK_OK(send_call(&id, 1300));
	rig_record_many(0, 3);
	CHECK_OK(rig_boot());
	relay_serve(0);
	CHECK_EQUAL(relay.txs[0].call_size, 1300);
	CHECK(outcome->is_call);
	CHECK_EQUAL(outcome->first, id);
	CHECK_EQUAL(outcome->outcome, ETCH_OUTCOME_REVERTED);
	CHECK_EQUAL(relay.included, 2);
	relay_check_serials(3);
}

TEST(calls, of_any_size_round_a_message_boundary_arrive_whole)
{
	for (size_t size = 850; size < 880; size++) {
		if (size % 15 == 10) {
			start();
		}
		CHECK_OK(send_call(NULL, size));
		relay_serve(0);
		CHECK_EQUAL(relay.txs[relay.included - 1].call_size, size);
	}
}

TEST(calls, take_the_relays_gas_estimate)
{
	start();
	relay.mines = false;
	CHECK_OK(send_call(NULL, 36));
	relay_serve(0);
	relay_send_resign(0, 100, 90000);
	relay_serve(0);
	CHECK_EQUAL(relay.txs[0].gas_limit, 90000);
}

TEST(calls, raise_their_fee_as_far_as_their_value_leaves_room)
{
	send_leaving_room_for(150);
	relay_send_resign(0, 100, 90000);
	relay_serve(0);
	CHECK_EQUAL(relay.txs[0].fee, 100);
	relay_send_resign(0, 400, 30000);
	relay_serve(0);
	CHECK_EQUAL(relay.txs[0].fee, 150);
}

TEST(calls, whose_value_leaves_no_room_for_the_fee_hold_up_no_reading)
{
	send_leaving_room_for(99);
	CHECK_EQUAL(rig.last_events[ETCH_EVENT_OUTCOME].outcome, ETCH_OUTCOME_UNSIGNED);
	relay.mines = true;
	rig_record_many(0, 3);
	relay_serve(RIG_AGE_MS);
	relay_check_serials(3);
}

TEST(calls, are_refused_before_anything_is_written)
{
	struct etch_call elsewhere = {.to = {1}};

	start();
	CHECK_EQUAL(etch_notary_send(&rig.notary, NULL, &elsewhere), -EPERM);
	CHECK_EQUAL(send_call(NULL, sizeof(rig.call_bytes)), -ENOSPC);
	CHECK_EQUAL(send_call(NULL, ETCH_CALL_DATA_MAX + 1), -EMSGSIZE);
	CHECK_EQUAL(rig.calls.writes, 0);
}

TEST(calls, left_half_written_send_nothing_and_give_their_room_back)
{
	start();
	for (int attempt = 0; attempt < 8; attempt++) {
		fail_at = 1000;
		CHECK_EQUAL(send_call(NULL, 1200), -EIO);
		relay_serve(0);
	}
	CHECK_EQUAL(relay.included, 0);
	CHECK_EQUAL(rig.event_counts[ETCH_EVENT_OUTCOME], 0);
}

TEST(calls, that_the_policy_no_longer_allows_end_unsigned)
{
	start();
	relay.hold = ETCH_REASON_NO_NODE;
	CHECK_OK(send_call(NULL, 4));
	rig.policy.terms.version++;
	rig.policy.calls.size = 0;
	relay_send_policy(rig_owner_key, &rig.policy);
	relay.hold = 0;
	relay_serve(60000);
	CHECK_EQUAL(rig.last_events[ETCH_EVENT_OUTCOME].outcome, ETCH_OUTCOME_UNSIGNED);
	CHECK_EQUAL(relay.included, 0);
}

TEST(calls, are_sent_once_or_not_at_all_wherever_power_fails)
{
	for (uint32_t cut = 1; cut == 1 || rig.power.cut_in == 0; cut++) {
		start();
		rig.power.cut_in = cut;
		rig.power.random = cut;

		bool accepted = send_call(NULL, 600) == 0;

		relay_serve(0);

		uint32_t left = rig.power.cut_in;

		rig.power.cut_in = 0;
		CHECK_OK(rig_boot());
		relay_serve(0);
		CHECK(relay.included == 1 || (relay.included == 0 && !accepted));
		CHECK(relay.included == 0 || relay.txs[0].call_size == 600);
		CHECK_EQUAL(rig_status().pending, 0);
		rig.power.cut_in = left;
	}
}
