/* Nonces, fees, and what may free the journal. */
#include "etch_test.h"
#include "model_relay.h"

#include <errno.h>

TEST_SUITE(account);

/* The boot, the clock and the readings make this many whole batches. */
static void start_with_batches(uint8_t count)
{
	relay_serve(0);
	rig_record_many(0, count * RIG_BATCH_SIZE - 2);
	relay_serve(0);
}

static void start_unmined(uint8_t batches)
{
	rig_start();
	relay_init();
	relay.mines = false;
	start_with_batches(batches);
}

TEST(account, the_window_then_the_slots_bound_what_is_signed)
{
	start_unmined(8);
	CHECK_EQUAL(rig_status().pending, RIG_WINDOW);
	CHECK(!rig_status().settled);
	relay.mines = true;
	relay.finalises = false;
	relay_serve(0);
	CHECK_EQUAL(rig_status().pending, RIG_SLOTS);
	CHECK_EQUAL(rig.event_counts[ETCH_EVENT_INCLUDED], RIG_SLOTS);
	CHECK_EQUAL(rig_status().final, 0);
	relay.finalises = true;
	relay_serve(0);
	relay_check_serials(30);
}

TEST(account, only_the_relays_own_word_on_this_stream_frees)
{
	start_unmined(2);
	relay_send_final(rig_owner_key, 0, 4, 1);
	relay_send_final(rig_relay_key, 4, 8, 0);
	relay_send_final(rig_relay_key, 0, 9, 0);
	rig.policy.terms.chain_id++;
	relay_send_final(rig_relay_key, 0, 4, 1);
	rig.policy.terms.chain_id--;
	rig.policy.terms.notary[0]++;
	relay_send_final(rig_relay_key, 0, 4, 1);
	rig.policy.terms.notary[0]--;
	rig.notary.log.stream[0]++;
	relay_send_final(rig_relay_key, 0, 4, 1);
	rig.notary.log.stream[0]--;
	CHECK_EQUAL(rig_status().pending, 2);

	relay_send_final(rig_relay_key, 0, 4, 1);

	uint32_t writes = rig.pending.writes;

	relay_send_final(rig_relay_key, 0, 4, 1);
	CHECK_EQUAL(rig_status().pending, 1);
	CHECK_EQUAL(rig.pending.writes, writes);
}

TEST(account, a_batch_moves_only_when_its_nonce_is_finally_lost)
{
	start_unmined(3);
	relay.txs[1].outcome = ETCH_OUTCOME_REVERTED;
	relay.mines = true;
	relay.finalises = false;
	relay_serve(RIG_AGE_MS);
	CHECK_EQUAL(relay.included, 3);
	relay.finalises = true;
	relay_serve(RIG_AGE_MS);
	CHECK_EQUAL(relay.included, 4);
	CHECK_BYTES(relay.txs[3].root, relay.txs[1].root, 32);
	relay_check_serials(10);
	CHECK_EQUAL(rig_status().final, 10);
}

TEST(account, many_lost_nonces_do_not_crowd_out_the_oldest_batch)
{
	rig_start();
	relay_init();
	for (int nonce = 0; nonce < 24; nonce++) {
		relay.txs[nonce].outcome = nonce == 1 ? 0 : ETCH_OUTCOME_NONCE_TAKEN;
	}
	start_with_batches(5);
	relay_serve(6 * RIG_AGE_MS);
	relay_check_serials(18);
}

TEST(account, waits_for_nonces_that_others_used_to_be_final)
{
	rig_start();
	relay_init();
	relay.included = 5;
	relay.finalises = false;
	start_with_batches(1);
	CHECK_EQUAL(rig_status().state, ETCH_STATE_SYNCING);
	CHECK_EQUAL(rig_status().pending, 0);
	relay.finalises = true;
	relay_serve(120000);
	CHECK(relay.txs[5].held);
	relay_check_serials(2);
}

TEST(account, waits_for_funds)
{
	rig_start();
	relay_init();
	relay.hold = ETCH_REASON_NO_FUNDS;
	start_with_batches(1);
	relay_serve(RIG_AGE_MS);
	CHECK_EQUAL(rig_status().state, ETCH_STATE_NO_FUNDS);
	CHECK_EQUAL(rig_status().pending, 0);
	CHECK(relay.polls < 20);
	CHECK_EQUAL(relay.reported_state, ETCH_STATE_NO_FUNDS);
	relay.hold = 0;
	relay_serve(120000);
	CHECK_EQUAL(relay.reported_state, ETCH_STATE_READY);
	relay_check_serials(2);
}

TEST(account, signs_for_no_fee)
{
	rig_start();
	relay_init();
	relay.fee = 0;
	start_with_batches(1);
	relay_check_serials(2);
}

TEST(account, raises_its_fee_up_to_the_ceiling_and_then_says_so)
{
	rig_init(8, 1);
	etch_u256_set(&rig.policy.terms.max_fee, 30000 * 500);
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	relay_init();
	relay.mines = false;
	start_with_batches(1);

	relay_send_resign(0, 200, 30000);
	relay_send_resign(0, 150, 30000);
	relay_serve(0);
	CHECK_EQUAL(relay.txs[0].fee, 200);
	CHECK_EQUAL(rig.event_counts[ETCH_EVENT_SIGNED], 2);

	relay_send_resign(0, 900, 30000);
	relay_serve(0);
	CHECK_EQUAL(relay.txs[0].fee, 500);
	relay_send_resign(0, 900, 30000);
	relay_serve(0);
	CHECK_EQUAL(relay.reported_state, ETCH_STATE_OVER_CEILING);

	rig.policy.terms.version++;
	etch_u256_set(&rig.policy.terms.max_fee, 30000 * 1000);
	relay_send_policy(rig_relay_key, &rig.policy);
	CHECK_EQUAL(rig_status().state, ETCH_STATE_OVER_CEILING);
	relay_send_policy(rig_owner_key, &rig.policy);
	relay_send_resign(0, 900, 30000);
	relay.mines = true;
	relay_serve(0);
	CHECK_EQUAL(relay.txs[0].fee, 900);
	relay_check_serials(2);
}

TEST(account, absurd_hints_stay_within_the_policy_and_can_be_undone)
{
	rig_init(8, 1);
	etch_u256_set(&rig.policy.terms.max_fee, 30000 * 500);
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	relay_init();
	relay.mines = false;
	relay.fee = UINT64_MAX;
	relay.gas_limit = 3000000;
	start_with_batches(1);
	CHECK_EQUAL(relay.txs[0].fee, 5);
	relay_send_resign(0, 100, 30000);
	relay_serve(0);
	CHECK_EQUAL(relay.txs[0].fee, 100);
	CHECK_EQUAL(relay.txs[0].gas_limit, 30000);
}

TEST(account, a_relay_cannot_wear_the_flash_out)
{
	start_unmined(1);
	for (uint64_t second = 0; second < 600; second++) {
		relay_send_resign(0, 101 + second, 30000);
		rig.signer.clock.now_ms += 1000;
	}
	CHECK_EQUAL(rig.event_counts[ETCH_EVENT_SIGNED], 1 + 16 + 9);

	uint32_t writes = rig.pending.writes;

	for (uint64_t nonce = 1; nonce < 20; nonce++) {
		relay_send_final(rig_relay_key, 0, 0, nonce << 40);
	}
	CHECK_EQUAL(rig.pending.writes, writes);
}

TEST(account, waits_for_the_budget_to_refill)
{
	rig_init(8, 1);
	etch_u256_set(&rig.policy.terms.budget, 2 * 30000 * 100);
	etch_u256_set(&rig.policy.refill, 24 * 30000 * 100);
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	relay_init();
	start_with_batches(3);
	relay_serve(3500000);
	relay_check_serials(6);
	CHECK_EQUAL(relay.reported_state, ETCH_STATE_OVER_BUDGET);
	relay_serve(200000);
	relay_check_serials(10);
}

TEST(account, sends_again_what_a_restored_relay_lacks)
{
	start_unmined(3);
	memset(relay.txs, 0, sizeof(relay.txs));
	memset(relay.leaves, 0, sizeof(relay.leaves));
	relay.mines = true;
	relay_serve(60000);
	relay_check_serials(10);
	CHECK_EQUAL(rig.event_counts[ETCH_EVENT_SIGNED], 3);
}

TEST(account, a_flipped_bit_in_the_pending_table_loses_nothing)
{
	start_unmined(3);

	uint32_t end = rig.notary.account.pending.table.offset;

	for (uint32_t byte = sizeof(rig.pending_bytes) / 2; byte < end; byte += 5) {
		rig.pending_bytes[byte] ^= 0x10;
		CHECK_OK(rig_boot());
		CHECK_EQUAL(rig_status().pending, 3);
		CHECK_EQUAL(rig_status().next_nonce, 3);
		rig.pending_bytes[byte] ^= 0x10;
	}
}

TEST(account, a_batch_whose_row_is_lost_is_sealed_again_at_its_nonce)
{
	start_unmined(3);

	uint32_t second_copy = rig.slots[1].place;
	uint32_t span = (rig.slots[2].place - second_copy) / 2;

	memset(&rig.pending_bytes[second_copy - span], 0, 2 * span);
	memset(&relay.txs[1], 0, sizeof(relay.txs[1]));
	CHECK_OK(rig_boot());
	CHECK_EQUAL(rig_status().pending, 2);
	relay.mines = true;
	relay_serve(0);
	CHECK_EQUAL(relay.included, 3);
	relay_check_serials(10);
}

TEST(account, an_erased_pending_table_is_rebuilt_from_the_relay)
{
	rig_start();
	relay_init();
	start_with_batches(2);
	rig_record_many(6, 2);
	memset(rig.pending_bytes, 0xff, sizeof(rig.pending_bytes));
	CHECK_OK(rig_boot());
	relay_serve(0);
	relay_check_serials(8);
}

TEST(account, a_new_key_takes_over_the_readings_but_not_the_nonces)
{
	rig_start();
	relay_init();
	relay.included = relay.final = 7;
	relay.mines = false;
	start_with_batches(2);
	CHECK_EQUAL(rig_status().next_nonce, 9);

	test_signer_init(&rig.signer, 99);
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	CHECK_OK(rig_boot());
	relay_init();
	relay_serve(0);
	CHECK_EQUAL(relay.included, 2);
	relay_check_serials(6);
}

TEST(account, refuses_to_open_with_too_few_slots_or_too_little_room)
{
	start_unmined(3);
	rig.config.slot_count = 2;
	CHECK_EQUAL(rig_boot(), -E2BIG);
	rig_init(8, 1);
	rig.pending.storage.sector_count = 4;
	CHECK_EQUAL(rig_boot(), -ENOSPC);
}

TEST(account, retirement_ends_the_stream_and_returns_the_balance_once)
{
	start_unmined(1);
	rig.policy.terms.version++;
	rig.policy.terms.flags = ETCH_POLICY_RETIRED;
	relay_send_policy(rig_owner_key, &rig.policy);
	CHECK_EQUAL(rig_record(9), -EROFS);
	relay_serve(0);
	relay_send_sweep(2, 1000);
	relay.mines = true;
	relay_serve(0);
	CHECK_EQUAL(relay.included, 2);

	CHECK_OK(rig_boot());
	relay_serve(0);
	CHECK_EQUAL(relay.reported_state, ETCH_STATE_RETIRED);
	CHECK_EQUAL(relay_count_kind(ETCH_LEAF_END), 1);
	for (int repeat = 0; repeat < 4; repeat++) {
		relay_send_sweep(2, 1000);
		relay_send_sweep(2, 1000);
		relay_serve(0);
	}
	CHECK(relay.txs[2].is_call);
	CHECK_EQUAL(relay.included, 3);
}

TEST(account, a_retired_device_goes_on_polling_in_case_a_sweep_was_lost)
{
	start_unmined(1);
	relay.mines = true;
	rig.policy.terms.version++;
	rig.policy.terms.flags = ETCH_POLICY_RETIRED;
	relay_send_policy(rig_owner_key, &rig.policy);
	relay_serve(3600000);
	CHECK_EQUAL(relay.reported_state, ETCH_STATE_RETIRED);

	/* Every five minutes, and up to a quarter more. */
	relay.polls = 0;
	relay_serve(3600000);
	CHECK(relay.polls >= 9 && relay.polls <= 12);
}

TEST(account, a_sweep_of_more_than_the_budget_can_raise_its_fee)
{
	start_unmined(1);
	relay.mines = true;
	rig.policy.terms.version++;
	rig.policy.terms.flags = ETCH_POLICY_RETIRED;
	etch_u256_set(&rig.policy.terms.budget, 1000000000);
	relay_send_policy(rig_owner_key, &rig.policy);
	relay_serve(0);

	uint64_t nonce = relay.included;

	relay.mines = false;
	relay_send_sweep(nonce, 2000000000);
	relay.fee = 90;
	relay_serve(0);
	CHECK_EQUAL(relay.txs[nonce].fee, 90);
	relay_send_resign(nonce, 400, relay.gas_limit);
	relay_serve(0);
	CHECK(relay.txs[nonce].is_call);
	CHECK_EQUAL(relay.txs[nonce].fee, 400);
}
