/* The leaves that the device writes between readings: boot, clock and refused. */
#include "etch_test.h"
#include "model_relay.h"

#include <errno.h>

TEST_SUITE(notes);

static uint8_t leaf[ETCH_LEAF_MAX];

/* The payload of a leaf in the journal, which must be of this kind. */
static struct etch_span payload_at(uint64_t index, enum etch_leaf_kind kind)
{
	int size = etch_log_read(&rig.notary.log, &(struct etch_log_cursor){0}, leaf, sizeof(leaf),
				 index);

	CHECK(size >= ETCH_LEAF_HEADER_SIZE);
	CHECK_EQUAL(etch_leaf_kind(leaf), kind);
	return (struct etch_span){&leaf[ETCH_LEAF_HEADER_SIZE],
				  (size_t)size - ETCH_LEAF_HEADER_SIZE};
}

static bool holds(uint64_t index, enum etch_leaf_kind kind, const char *hex)
{
	struct etch_span payload = payload_at(index, kind);

	return test_equals_hex(payload.bytes, payload.size, hex);
}

static void start(void)
{
	rig_start();
	relay_init();
}

#define HASH_2 "a00000000000000000000000000000000000000000000000000000000000000002"
#define HASH_3 "a00000000000000000000000000000000000000000000000000000000000000003"

TEST(notes, boot_and_clock_name_the_firmware)
{
	start();
	rig.config.firmware = (struct etch_firmware){"1.2", rig_relay_key};
	CHECK_OK(rig_boot());
	relay_serve(5);
	rig_record_many(0, 1);
	CHECK(holds(0, ETCH_LEAF_BOOT, "e68083312e32" HASH_2));
	CHECK(holds(1, ETCH_LEAF_CLOCK, "f8490507" HASH_3 "0183312e32" HASH_2));

	/* The last character would end at byte 33. */
	rig.config.firmware =
		(struct etch_firmware){"0123456789012345678901234567890\xc3\xa9", NULL};
	CHECK_OK(rig_boot());
	rig_record_many(1, 1);
	CHECK_EQUAL(payload_at(3, ETCH_LEAF_BOOT).bytes[2], 0x80 + 31);
}

TEST(notes, an_erased_journal_says_that_the_key_is_older)
{
	start();
	CHECK_OK(rig_boot());
	rig_record_many(0, 1);
	CHECK(holds(0, ETCH_LEAF_BOOT, "c3808080"));

	memset(rig.reading_bytes, 0xff, sizeof(rig.reading_bytes));
	memset(rig.pending_bytes, 0xff, sizeof(rig.pending_bytes));
	CHECK_OK(rig_boot());
	CHECK_OK(rig_boot());
	rig_record_many(0, 1);
	CHECK(holds(0, ETCH_LEAF_BOOT, "c3028080"));
	CHECK_OK(rig_boot());
	rig_record_many(1, 1);
	CHECK(holds(2, ETCH_LEAF_BOOT, "c3808080"));
}

TEST(notes, a_signer_that_fails_at_the_first_boot_is_not_taken_for_an_older_key)
{
	rig_init(8, 1);
	rig.signer.vault.read_error = -EIO;
	CHECK_OK(rig_boot());
	rig.signer.vault.read_error = 0;
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	rig_record_many(0, 1);
	CHECK(holds(0, ETCH_LEAF_BOOT, "c3808080"));
}

static void visit(void)
{
	relay.clock_block++;
	etch_notary_set_link(&rig.notary, true);
	relay_serve(0);
	etch_notary_set_link(&rig.notary, false);
}

TEST(notes, an_upload_adds_a_clock_leaf_that_closes_no_batch)
{
	start();
	relay.clock_block = 0;
	rig_record_many(0, 3);
	relay_serve(0);
	CHECK_EQUAL(relay.included, 1);

	relay.clock_block = 7;
	visit();
	payload_at(4, ETCH_LEAF_CLOCK);
	for (int day = 0; day < 3; day++) {
		relay_serve(24 * 3600 * 1000);
		visit();
		CHECK_OK(rig_boot());
	}
	CHECK_EQUAL(rig_status().next_index, 5);
	CHECK_EQUAL(relay.included, 1);

	for (int flush = 0; flush < 3; flush++) {
		etch_notary_flush(&rig.notary);
		visit();
	}
	CHECK_EQUAL(relay_count_kind(ETCH_LEAF_CLOCK), 1);
	CHECK_EQUAL(relay.included, 2);
}

TEST(notes, each_batch_ends_in_a_clock_leaf_that_costs_no_transaction)
{
	start();
	rig.config.batch_size = 1;
	CHECK_OK(rig_boot());
	relay_serve(0);
	rig_record_many(0, 1);
	relay_serve(0);

	uint64_t before = relay.included;

	for (uint8_t serial = 1; serial <= 5; serial++) {
		relay_serve(300000);
		relay.clock_block++;
		rig_record_many(serial, 1);
		relay_serve(0);
		CHECK(relay.leaves[rig_status().next_index - 1].committed);
		payload_at(rig_status().next_index - 1, ETCH_LEAF_CLOCK);
	}
	CHECK_EQUAL(relay.included, before + 5);
	relay_check_serials(6);
}

TEST(notes, a_batch_that_cannot_be_signed_gathers_no_clock_leaves)
{
	start();
	relay.hold = ETCH_REASON_NO_FUNDS;
	for (uint8_t serial = 0; serial < 20; serial++) {
		rig_record_many(serial, 1);
		relay.clock_block++;
		relay_serve(300000);
	}
	CHECK(rig_status().next_index <= 20 + 3);
}

/* Fills the journal, and has it refuse @p count readings in all. */
static void refuse(uint32_t count)
{
	static const uint8_t large[ETCH_READING_MAX];

	start();
	etch_notary_set_link(&rig.notary, false);
	for (uint8_t serial = 0; rig_status().free_bytes > 200; serial++) {
		rig_record_many(serial, 1);
	}
	while (count-- > 0) {
		CHECK_EQUAL(etch_notary_record(&rig.notary, NULL, large, sizeof(large)), -ENOSPC);
	}
}

/* Lets the journal drain, and adds up what its committed leaves say. */
static uint32_t reported(bool *is_lower_bound)
{
	uint32_t sum = 0;

	etch_notary_set_link(&rig.notary, true);
	relay_serve(0);
	for (int boot = 0; boot < 2; boot++) {
		rig_record_many(0, 1);
		CHECK_OK(rig_boot());
	}
	relay_serve(0);
	*is_lower_bound = false;
	for (const struct model_leaf *each = relay.leaves; each->committed; each++) {
		bool failed = false;
		struct etch_rlp_reader payload =
			ETCH_RLP_READER(&each->bytes[1 + ETCH_LEAF_HEADER_SIZE],
					each->size - ETCH_LEAF_HEADER_SIZE, &failed);

		if (etch_leaf_kind(&each->bytes[1]) == ETCH_LEAF_REFUSED) {
			struct etch_rlp_reader items = etch_rlp_get_list(&payload);

			sum += etch_rlp_get_u32(&items);
			*is_lower_bound |= etch_rlp_more(&items);
		}
	}
	return sum;
}

TEST(notes, refused_readings_are_counted_once_across_restarts)
{
	bool is_lower_bound;

	refuse(620);
	CHECK_OK(rig_boot());
	CHECK_EQUAL(rig_record(0), -ENOSPC);
	CHECK_OK(rig_boot());
	CHECK_EQUAL(reported(&is_lower_bound), 621);
	CHECK(!is_lower_bound);
}

TEST(notes, a_flood_of_refusals_spares_the_flash_and_says_when_it_lost_count)
{
	for (int restarts = 0; restarts < 2; restarts++) {
		bool is_lower_bound;

		refuse(5000);
		CHECK(rig.pending.writes < 2 * 1100);
		if (restarts) {
			CHECK_OK(rig_boot());
		}
		CHECK_EQUAL(reported(&is_lower_bound), restarts ? 1024 : 5000);
		CHECK_EQUAL(is_lower_bound, restarts);
	}
}
