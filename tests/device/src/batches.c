/* When batches close, and what is in them. */
#include "etch_test.h"
#include "model_relay.h"

#include <etch/merkle.h>

#include <errno.h>

TEST_SUITE(batches);

static void start(void)
{
	rig_start();
	relay_init();
}

/* The leaves and root of Certificate Transparency's reference tests. */
TEST(batches, the_tree_is_rfc_9162s)
{
	static const char *const leaves[] = {"",
					     "00",
					     "10",
					     "2021",
					     "3031",
					     "40414243",
					     "5051525354555657",
					     "606162636465666768696a6b6c6d6e6f"};
	struct etch_merkle tree;
	uint8_t buffer[17];
	uint8_t root[32];

	etch_merkle_init(&tree, &etch_hasher_sha256);
	for (size_t i = 0; i < 8; i++) {
		CHECK_OK(etch_merkle_add(&tree, buffer, test_unhex(&buffer[1], leaves[i])));
		CHECK_OK(etch_merkle_root(&tree, root));
		if (i == 6) {
			CHECK_HEX(
				root, 32,
				"ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c");
		}
	}
	CHECK_HEX(root, 32, "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328");
}

TEST(batches, close_by_count_age_or_request)
{
	start();
	relay_serve(1000);

	/* The boot and the clock take two leaves. */
	rig_record_many(0, 3);
	relay_serve(1000);
	relay_check_serials(2);
	relay_serve(RIG_AGE_MS - 2000);
	relay_check_serials(2);
	relay_serve(2000);
	relay_check_serials(3);

	rig_record_many(3, 1);
	etch_notary_flush(&rig.notary);
	relay_serve(0);
	relay_check_serials(4);
	CHECK_EQUAL(relay_count_kind(ETCH_LEAF_BOOT), 1);
	CHECK_EQUAL(relay_count_kind(ETCH_LEAF_CLOCK), 2);
	CHECK_EQUAL(rig_status().final, 4);
	CHECK_EQUAL(rig.event_counts[ETCH_EVENT_SIGNED], 3);
	CHECK_EQUAL(rig.event_counts[ETCH_EVENT_STORED], 3);
	CHECK_EQUAL(rig.event_counts[ETCH_EVENT_FINAL], 3);
}

TEST(batches, an_idle_device_sets_no_timer_and_writes_nothing)
{
	uint8_t message[ETCH_MESSAGE_MAX];
	uint64_t wake_ms;

	start();
	rig_record_many(0, 2);
	etch_notary_flush(&rig.notary);
	relay_serve(0);
	CHECK(rig_status().settled);

	uint32_t writes = rig.readings.writes + rig.pending.writes;

	CHECK_OK(rig_boot());
	relay_serve(0);
	CHECK_EQUAL(etch_notary_step(&rig.notary, message, &wake_ms), 0);
	CHECK(wake_ms == ETCH_NEVER);
	CHECK_EQUAL(rig.readings.writes + rig.pending.writes, writes);

	etch_notary_set_link(&rig.notary, false);
	rig_record_many(2, 10);
	CHECK_EQUAL(etch_notary_step(&rig.notary, message, &wake_ms), 0);
	CHECK(wake_ms == ETCH_NEVER);
}

TEST(batches, a_full_journal_refuses_then_recovers_and_says_so)
{
	uint8_t serial = 0;

	rig_init(8, 1);
	rig.config.batch_size = 256;
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	relay_init();
	while (rig_record(serial) == 0) {
		serial++;
	}
	CHECK_EQUAL(rig_record(serial), -ENOSPC);
	CHECK_EQUAL(rig_status().recorded, serial);
	relay_serve(0);
	rig_record_many(serial, 1);
	etch_notary_flush(&rig.notary);
	relay_serve(0);
	relay_check_serials(serial + 1);
	CHECK(relay_count_kind(ETCH_LEAF_REFUSED) > 0);
}

TEST(batches, cross_a_link_that_loses_messages)
{
	for (uint32_t loss_percent = 10; loss_percent <= 40; loss_percent += 10) {
		rig_init(8, loss_percent);
		rig.config.batch_size = 60;
		CHECK_OK(rig_boot());
		CHECK_OK(rig_provision());
		relay_init();
		relay.loss_percent = loss_percent;
		rig_record_many(0, 70);
		relay_serve(2 * RIG_AGE_MS);
		relay_check_serials(70);
	}
}

TEST(batches, damage_is_reported_before_or_after_signing)
{
	for (int signed_first = 0; signed_first < 2; signed_first++) {
		uint8_t message[ETCH_MESSAGE_MAX];
		uint64_t wake_ms;

		start();
		relay_serve(0);
		rig_record_many(0, 2);
		if (signed_first) {
			CHECK(etch_notary_step(&rig.notary, message, &wake_ms) > 0);
			CHECK_EQUAL(rig_status().pending, 1);
		}
		rig_find_reading(0)[9] ^= 4;
		relay_serve(60000);
		CHECK_EQUAL(relay_count_kind(ETCH_LEAF_DAMAGED), 1);
		CHECK_EQUAL(relay_count_kind(ETCH_LEAF_READING), 1);
		CHECK_EQUAL(rig.last_events[ETCH_EVENT_DAMAGED].first, 2);
		CHECK_EQUAL(relay.included, 1);
		CHECK_EQUAL(rig_status().pending, 0);
	}
}

TEST(batches, a_damaged_last_leaf_keeps_its_index_once_signed)
{
	start();
	relay.finalises = false;
	relay_serve(0);
	rig_record_many(0, 2);
	relay_serve(0);
	rig_find_reading(1)[9] ^= 4;
	CHECK_OK(rig_boot());
	CHECK_EQUAL(rig_status().next_index, 4);
	relay.finalises = true;
	relay_serve(0);
	relay_check_serials(2);
}

TEST(batches, readings_have_a_stated_limit)
{
	static const uint8_t reading[ETCH_READING_MAX + 1];
	uint64_t index;

	start();
	CHECK_EQUAL(etch_notary_record(&rig.notary, &index, reading, sizeof(reading)), -EMSGSIZE);
	CHECK_OK(etch_notary_record(&rig.notary, &index, reading, ETCH_READING_MAX));
	CHECK_OK(etch_notary_record(&rig.notary, &index, NULL, 0));
	CHECK_EQUAL(index, 2);
}

static int read_letters(void *context, uint8_t *out, size_t offset, size_t size)
{
	(void)context;
	(void)offset;
	memset(out, 'a', size);
	return 0;
}

/* FIPS 180's million letters. */
TEST(batches, data_kept_elsewhere_becomes_one_reading)
{
	struct etch_data data = {.size = 1000000, .read = read_letters};

	start();
	CHECK_OK(etch_notary_record_data(&rig.notary, NULL, &data, "log"));
	etch_notary_flush(&rig.notary);
	relay_serve(0);
	CHECK_EQUAL(relay_count_kind(ETCH_LEAF_DIGEST), 1);
	CHECK_HEX(&relay.leaves[1].bytes[1 + ETCH_LEAF_HEADER_SIZE], 43,
		  "ea01830f4240a0cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd083"
		  "6c6f67");
	CHECK_EQUAL(rig_status().final, 1);
}
