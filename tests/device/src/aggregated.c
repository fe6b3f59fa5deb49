/* Batches that are signed for an aggregator, and switches between the two kinds of commit. */
#include "etch_test.h"
#include "model_relay.h"

#include <errno.h>

#define AGGREGATOR 0xa1
#define SUCCESSOR  0xa2

TEST_SUITE(aggregated);

static void start_with(uint8_t aggregator)
{
	static const uint8_t deployments[] = {0xc2, 0x80, 0x80};

	rig_init(8, 1);
	rig.policy.format = 2;
	rig.policy.calls = (struct etch_span){deployments, sizeof(deployments)};
	memset(rig.policy.terms.aggregator, aggregator, ETCH_ADDRESS_SIZE);
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	relay_init();
}

/* Nothing reaches the chain. With the boot and the clock, the readings make this many batches. */
static void start_stalled(uint8_t aggregator, uint8_t batches)
{
	start_with(aggregator);
	relay.mines = relay.closes_rounds = false;
	relay_serve(0);
	rig_record_many(0, batches * RIG_BATCH_SIZE - 2);
	relay_serve(0);
	CHECK_EQUAL(rig_status().pending, batches);
}

static void send_call(void)
{
	CHECK_OK(etch_notary_send(&rig.notary, NULL, &(struct etch_call){.deploys = true}));
	relay_serve(0);
}

static void record_and_flush(uint8_t first, uint8_t count)
{
	rig_record_many(first, count);
	etch_notary_flush(&rig.notary);
	relay_serve(0);
}

TEST(aggregated, a_batch_is_signed_when_it_closes_with_no_link)
{
	start_with(AGGREGATOR);
	etch_notary_set_link(&rig.notary, false);
	rig_record_many(0, 4);
	relay_serve(RIG_AGE_MS - 1);
	CHECK_EQUAL(rig_status().pending, 1);
	relay_serve(1);
	CHECK_EQUAL(rig_status().pending, 2);
	CHECK(rig.last_events[ETCH_EVENT_SIGNED].nonce == ETCH_NO_NONCE);

	CHECK_OK(rig_boot());
	relay_serve(0);
	relay_check_serials(4);
	CHECK_EQUAL(rig.event_counts[ETCH_EVENT_SIGNED], 2);
	CHECK_EQUAL(rig_status().final, 4);
	CHECK_EQUAL(rig_status().next_nonce, 0);
}

TEST(aggregated, one_exchange_hands_over_more_batches_than_there_are_slots)
{
	start_with(AGGREGATOR);
	relay.closes_rounds = false;
	etch_notary_set_link(&rig.notary, false);
	for (uint8_t serial = 0; serial < 70; serial++) {
		record_and_flush(serial, 1);
		relay_serve(RIG_AGE_MS);
	}
	CHECK(rig_status().pending > 0);
	etch_notary_set_link(&rig.notary, true);
	relay_serve(0);
	CHECK(rig_status().settled);
	CHECK(relay.polls <= 2);
	CHECK_EQUAL(relay.signed_messages, rig_status().pending);

	etch_notary_set_link(&rig.notary, false);
	relay.closes_rounds = true;
	relay_serve(0);
	relay_check_serials(70);
}

TEST(aggregated, no_balance_hints_or_nonces_hold_up_a_reading)
{
	start_with(AGGREGATOR);
	relay.hold = ETCH_REASON_NO_FUNDS;
	relay.gas_limit = 0;
	relay.included = 9;
	relay.finalises = false;
	record_and_flush(0, 9);
	relay_check_serials(9);
	CHECK_EQUAL(rig_status().state, ETCH_STATE_READY);

	send_call();
	CHECK_EQUAL(rig_status().state, ETCH_STATE_NO_FUNDS);
	record_and_flush(9, 9);
	relay_check_serials(18);
}

TEST(aggregated, nor_do_calls_that_are_stuck_or_over_budget)
{
	for (int is_poor = 0; is_poor < 2; is_poor++) {
		start_with(AGGREGATOR);
		if (is_poor) {
			etch_u256_set(&rig.policy.terms.budget, 30000 * 100);
			etch_u256_set(&rig.policy.refill, 0);
			relay_switch_to(AGGREGATOR);
		}
		rig.config.window = RIG_SLOTS;
		CHECK_OK(rig_boot());
		relay.mines = false;
		for (int i = 0; i < RIG_SLOTS; i++) {
			send_call();
		}
		CHECK_EQUAL(rig_status().state,
			    is_poor ? ETCH_STATE_OVER_BUDGET : ETCH_STATE_READY);
		record_and_flush(0, 30);
		relay_check_serials(30);
	}
}

TEST(aggregated, batches_cross_a_link_that_loses_messages)
{
	for (uint32_t loss_percent = 10; loss_percent <= 40; loss_percent += 10) {
		start_with(AGGREGATOR);
		rig.config.batch_size = 30;
		CHECK_OK(rig_boot());
		relay.loss_percent = loss_percent;
		rig_record_many(0, 70);
		relay_serve(2 * RIG_AGE_MS);
		relay_check_serials(70);
	}
}

TEST(aggregated, a_restored_relay_gets_the_same_batches_again)
{
	start_stalled(AGGREGATOR, 3);
	CHECK_EQUAL(rig.event_counts[ETCH_EVENT_STORED], 3);
	memset(relay.batches, 0, sizeof(relay.batches));
	memset(relay.leaves, 0, sizeof(relay.leaves));
	relay.closes_rounds = true;
	relay_serve(60000);
	relay_check_serials(10);
	CHECK_EQUAL(rig.event_counts[ETCH_EVENT_SIGNED], 3);
}

TEST(aggregated, a_leaf_damaged_after_signing_gets_a_second_root_only_if_the_relay_lacks_the_first)
{
	for (int is_stored = 0; is_stored < 2; is_stored++) {
		start_stalled(AGGREGATOR, 1);
		etch_notary_set_link(&rig.notary, is_stored);
		rig_record_many(2, 4);
		relay_serve(0);
		rig_find_reading(3)[9] ^= 4;
		CHECK_OK(rig_boot());
		relay_serve(60000);
		relay.closes_rounds = true;
		relay_serve(0);
		CHECK_EQUAL(relay_count_kind(ETCH_LEAF_DAMAGED), !is_stored);
		CHECK_EQUAL(relay_count_kind(ETCH_LEAF_READING), 5 + is_stored);
	}
}

TEST(aggregated, after_the_pending_area_is_lost_nothing_contradicts_what_the_relay_holds)
{
	start_stalled(AGGREGATOR, 1);
	record_and_flush(2, 1);
	etch_notary_set_link(&rig.notary, false);
	rig_record_many(3, 7);
	memset(rig.pending_bytes, 0xff, sizeof(rig.pending_bytes));
	CHECK_OK(rig_boot());
	relay_serve(RIG_AGE_MS);
	relay.closes_rounds = true;
	relay_serve(RIG_AGE_MS);
	relay_check_serials(10);
	CHECK_EQUAL(rig_status().pending, 0);
}

TEST(aggregated, a_batch_keeps_its_root_for_a_new_aggregator_or_contract_or_for_none)
{
	for (int change = 0; change < 3; change++) {
		uint8_t root[32];

		start_stalled(AGGREGATOR, 3);
		memcpy(root, relay.batches[1].root, sizeof(root));
		rig.config.batch_size = 3;
		CHECK_OK(rig_boot());
		relay_serve(0);
		rig.policy.terms.notary[0] += change == 1;
		relay_switch_to(change == 0 ? SUCCESSOR : change == 1 ? AGGREGATOR : 0);
		relay_serve(0);
		CHECK_BYTES(change == 2 ? relay.txs[1].root : relay.batches[1].root, root, 32);
		relay.mines = relay.closes_rounds = true;
		relay_serve(0);
		relay_check_serials(10);
		CHECK_EQUAL(relay.included, change == 2 ? 3 : 0);
		CHECK_EQUAL(rig_status().final, 10);
	}
}

TEST(aggregated, a_switch_frees_commits_that_are_stuck_and_gives_their_nonces_back)
{
	start_stalled(0, 3);
	relay.hold = ETCH_REASON_NO_FUNDS;
	relay.closes_rounds = true;
	relay_switch_to(AGGREGATOR);
	relay_serve(0);
	relay_check_serials(10);
	CHECK_EQUAL(rig_status().pending, 0);
	CHECK_EQUAL(rig_status().state, ETCH_STATE_READY);

	relay.hold = 0;
	memset(relay.txs, 0, sizeof(relay.txs));
	send_call();
	relay_serve(RIG_AGE_MS);
	CHECK_OK(rig_boot());
	CHECK_EQUAL(rig_status().pending, 1);
	relay.mines = true;
	relay_serve(0);
	CHECK(relay.txs[0].is_call);
	CHECK_EQUAL(relay.included, 1);
}

TEST(aggregated, a_switch_leaves_no_gap_below_a_call)
{
	start_stalled(0, 2);
	send_call();
	relay.closes_rounds = true;
	relay_switch_to(AGGREGATOR);
	record_and_flush(6, 20);
	relay_check_serials(26);
	CHECK_EQUAL(rig_status().final, 26);

	/* The commits below the call still answer for their nonces, after a restart too. */
	CHECK_OK(rig_boot());
	memset(relay.txs, 0, sizeof(relay.txs));
	relay_serve(60000);
	relay_send_resign(1, 300, relay.gas_limit);
	relay.mines = true;
	relay_serve(0);
	CHECK_EQUAL(relay.txs[1].fee, 300);
	CHECK_EQUAL(relay.included, 3);
	CHECK_EQUAL(rig.last_events[ETCH_EVENT_OUTCOME].outcome, ETCH_OUTCOME_SUCCEEDED);
	CHECK_EQUAL(rig_status().pending, 0);
	CHECK_EQUAL(rig_status().final, 26);
}

TEST(aggregated, a_device_retires)
{
	start_stalled(AGGREGATOR, 1);
	rig.policy.terms.flags = ETCH_POLICY_RETIRED;
	relay_switch_to(AGGREGATOR);
	relay.closes_rounds = true;
	relay_serve(0);
	CHECK_EQUAL(relay_count_kind(ETCH_LEAF_END), 1);
	CHECK_EQUAL(relay.reported_state, ETCH_STATE_RETIRED);

	relay_serve(3600000);
	relay.polls = 0;
	relay_serve(3600000);
	CHECK(relay.polls >= 9 && relay.polls <= 12);
}
