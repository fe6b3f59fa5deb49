/* Asking how a call ended. */
#include "etch_test.h"
#include "model_relay.h"

#include <errno.h>

TEST_SUITE(outcomes);

static void start(void)
{
	/* [[0xdddd..., 0x00000000]] */
	static uint8_t allowed[27] = {0xda, 0x94, [22] = 0x84};

	memset(&allowed[2], 0xdd, ETCH_ADDRESS_SIZE);
	rig_init(8, 1);
	rig.policy.calls = (struct etch_span){allowed, sizeof(allowed)};
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	relay_init();
}

static uint64_t send_call(size_t size)
{
	static const uint8_t zeros[600];
	struct etch_call call = {.data = {.size = size, .bytes = zeros}};
	uint64_t id;

	memset(call.to, 0xdd, sizeof(call.to));
	CHECK_OK(etch_notary_send(&rig.notary, &id, &call));
	return id;
}

static uint64_t run_call(size_t size, enum etch_outcome outcome)
{
	uint64_t id = send_call(size);

	relay.txs[relay.included].outcome = outcome;
	relay_serve(0);
	return id;
}

/* Or the error. */
static int outcome_of(uint64_t id)
{
	enum etch_outcome outcome;
	int error = etch_notary_outcome(&rig.notary, &outcome, id);

	return error != 0 ? error : (int)outcome;
}

TEST(outcomes, are_pending_and_then_kept_across_a_restart)
{
	start();
	CHECK_EQUAL(outcome_of(0), -ENOENT);
	relay.finalises = false;

	uint64_t id = run_call(600, ETCH_OUTCOME_REVERTED);

	CHECK_EQUAL(outcome_of(id), -EINPROGRESS);
	CHECK_EQUAL(outcome_of(id + 1), -ENOENT);
	relay.finalises = true;
	relay_serve(RIG_AGE_MS);
	CHECK_EQUAL(outcome_of(id), ETCH_OUTCOME_REVERTED);

	/* Enough batches to change bank. */
	for (uint8_t serial = 0; serial < 60; serial += 4) {
		rig_record_many(serial, 4);
		relay_serve(0);
	}
	CHECK_OK(rig_boot());
	CHECK_EQUAL(outcome_of(id), ETCH_OUTCOME_REVERTED);
}

static enum etch_outcome in_turn(int call)
{
	return (enum etch_outcome)(ETCH_OUTCOME_SUCCEEDED + call % 3);
}

TEST(outcomes, of_the_last_32_calls_are_kept_and_older_ones_are_never_guessed)
{
	uint64_t ids[36];

	start();
	for (int call = 0; call < 36; call++) {
		ids[call] = run_call(4 + 37 * call % 590, in_turn(call));
	}
	CHECK_OK(rig_boot());
	for (int call = 0; call < 36; call++) {
		CHECK_EQUAL(outcome_of(ids[call]), call < 4 ? -ENODATA : (int)in_turn(call));
	}
}

TEST(outcomes, that_are_alike_count_as_one)
{
	start();

	uint64_t reverted = run_call(4, ETCH_OUTCOME_REVERTED);
	uint64_t first = run_call(4, ETCH_OUTCOME_SUCCEEDED);

	for (int call = 0; call < 40; call++) {
		run_call(4, ETCH_OUTCOME_SUCCEEDED);
	}
	CHECK_OK(rig_boot());
	CHECK_EQUAL(outcome_of(reverted), ETCH_OUTCOME_REVERTED);
	CHECK_EQUAL(outcome_of(first), ETCH_OUTCOME_SUCCEEDED);
}

TEST(outcomes, include_calls_that_were_never_signed)
{
	start();
	relay.hold = ETCH_REASON_NO_NODE;

	uint64_t id = send_call(4);

	rig.policy.terms.version++;
	rig.policy.calls.size = 0;
	relay_send_policy(rig_owner_key, &rig.policy);
	relay.hold = 0;
	relay_serve(60000);
	CHECK_OK(rig_boot());
	CHECK_EQUAL(outcome_of(id), ETCH_OUTCOME_UNSIGNED);
}

TEST(outcomes, are_unknown_once_the_pending_area_is_lost)
{
	start();

	uint64_t before = run_call(4, ETCH_OUTCOME_SUCCEEDED);

	CHECK_OK(rig.pending.storage.erase(rig.pending.storage.context, 0,
					   sizeof(rig.pending_bytes)));
	CHECK_OK(rig_boot());
	relay_serve(0);

	uint64_t after = run_call(4, ETCH_OUTCOME_SUCCEEDED);

	CHECK_EQUAL(outcome_of(before), -ENODATA);
	CHECK_EQUAL(outcome_of(after), ETCH_OUTCOME_SUCCEEDED);
}

TEST(outcomes, are_not_lost_wherever_power_fails)
{
	for (uint32_t cut = 1; cut == 1 || rig.power.cut_in == 0; cut++) {
		start();

		uint64_t reverted = send_call(4);
		uint64_t succeeded = send_call(300);

		relay.txs[0].outcome = ETCH_OUTCOME_REVERTED;
		rig.power.cut_in = cut;
		rig.power.random = cut;
		relay_serve(0);

		uint32_t left = rig.power.cut_in;

		rig.power.cut_in = 0;
		CHECK_OK(rig_boot());
		relay_serve(0);
		CHECK_EQUAL(outcome_of(reverted), ETCH_OUTCOME_REVERTED);
		CHECK_EQUAL(outcome_of(succeeded), ETCH_OUTCOME_SUCCEEDED);
		rig.power.cut_in = left;
	}
}
