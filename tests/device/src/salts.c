/* Salts, and the upgrade of a journal whose leaves have none. */
#include "../../../modules/journal/record.h"
#include "etch_test.h"
#include "model_relay.h"

TEST_SUITE(salts);

/* From Node's OpenSSL: a secret of 01 to 10, first index 258, and a stream of 21 to 28. */
TEST(salts, are_the_chacha20_keystream_of_the_seed)
{
	uint8_t secret[ETCH_LOG_SECRET_SIZE];
	uint8_t stream[ETCH_STREAM_SIZE];
	uint8_t seed[ETCH_SEED_SIZE];
	uint8_t leaf[1 + ETCH_SALT_SIZE] = {0x80};
	struct etch_salts salts;

	test_unhex(secret, "0102030405060708090a0b0c0d0e0f10");
	test_unhex(stream, "2122232425262728");
	etch_salt_seed(seed, secret, 258);
	CHECK_HEX(seed, sizeof(seed), "a2c51a85c038bf089c05e35ecefbba1a");
	etch_salts_init(&salts, seed, stream);
	etch_salts_apply(&salts, leaf, 1);
	CHECK_HEX(leaf, sizeof(leaf), "906dc80b763d83fc270c9e35656744be");
	for (int i = 1; i <= 6; i++) {
		etch_salts_apply(&salts, leaf, 1);
	}
	CHECK_HEX(leaf, sizeof(leaf), "907ffe4843a7b998559129b198eef08d");
}

TEST(salts, stay_the_same_when_the_pending_area_is_lost)
{
	uint8_t root[32];

	rig_start();
	relay_init();
	relay.mines = false;
	rig_record_many(0, 5);
	relay_serve(0);
	CHECK(relay.txs[0].is_salted);
	memcpy(root, relay.txs[0].root, sizeof(root));

	memset(rig.pending_bytes, 0xff, sizeof(rig.pending_bytes));
	CHECK_OK(rig_boot());
	relay_init();
	relay_serve(0);
	CHECK_BYTES(relay.txs[0].root, root, sizeof(root));
}

#define OLD_IN_SECTOR 3

/* Sectors of format 1, as docs/firmware/journal.md gives it, each with a few readings. */
static void write_old_journal(uint8_t write_size, uint8_t sectors)
{
	const struct etch_storage *storage = &rig.readings.storage;

	rig_init(write_size, 1);
	for (uint8_t sector = 0; sector < sectors; sector++) {
		uint8_t first = sector * OLD_IN_SECTOR;
		uint8_t label[36] = {[8] = 0x5e, [16] = sector, [20] = first, [28] = first};
		uint32_t offset = sector * RIG_SECTOR_SIZE;

		put_le32(label, RIG_SECTOR_SIZE);
		put_le32(&label[4], RIG_READING_SECTORS);
		for (int copy = 0; copy < 2; copy++) {
			CHECK_OK(etch_record_write(
				storage, offset, &(struct record){RECORD_SECTOR, 1, sizeof(label)},
				label));
			offset += etch_record_span(storage, sizeof(label));
		}
		for (uint8_t index = first; index < first + OLD_IN_SECTOR; index++) {
			uint8_t leaf[ETCH_LEAF_HEADER_SIZE + 1] = {[ETCH_LEAF_HEADER_SIZE] = index};

			CHECK_OK(etch_record_write(
				storage, offset,
				&(struct record){RECORD_COUNTED_ENTRY, index, sizeof(leaf)}, leaf));
			offset += etch_record_span(storage, sizeof(leaf));
		}
	}
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	relay_init();
}

/* Takes the journal up to @p count readings, makes all final, and checks where the salts start. */
static void finish(uint8_t count, uint32_t salted_from)
{
	CHECK_OK(rig_boot());
	rig_record_many((uint8_t)rig_status().recorded, count - (uint8_t)rig_status().recorded);
	etch_notary_flush(&rig.notary);
	relay_serve(0);
	relay_check_serials(count);
	for (const struct model_tx *tx = relay.txs; tx->held; tx++) {
		CHECK(tx->is_salted ? tx->first >= salted_from
				    : tx->first + tx->count <= salted_from);
	}
	CHECK_EQUAL(rig.readings.misuses, 0);
}

TEST(salts, start_where_an_older_journal_ends_wherever_power_fails)
{
	for (uint32_t cut = 1; cut <= 8; cut++) {
		write_old_journal(cut % 2 == 0 ? 4 : 32, 2);
		rig.power.random = cut;
		rig.power.cut_in = cut;
		for (uint8_t serial = 2 * OLD_IN_SECTOR; rig_record(serial) == 0; serial++) {
		}
		/* The first label of an old sector, which its second copy must make up for. */
		rig.reading_bytes[RIG_SECTOR_SIZE + 20] ^= 1;
		finish(16, 2 * OLD_IN_SECTOR);
	}
}

TEST(salts, cost_an_older_journal_with_no_spare_sector_no_reading)
{
	const uint8_t old = RIG_READING_SECTORS * OLD_IN_SECTOR;

	write_old_journal(8, RIG_READING_SECTORS);
	rig_record_many(old, 2);
	CHECK_EQUAL(rig.readings.erases, 0);
	relay_serve(0);
	finish(old + 8, (uint32_t)rig_status().next_index);
}
