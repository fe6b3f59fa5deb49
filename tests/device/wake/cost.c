/* What a wake costs on a logger's real flash: too much RAM for the boards that run the other
 * suites. */
#include "etch_test.h"
#include "rig.h"

#include <errno.h>

#define SECTOR_SIZE 4096
#define SECTORS     1024
#define SLOTS       256
#define READ_MAX    16000
#define MINUTE_MS   60000

TEST_SUITE(wake);

static uint8_t readings[SECTORS * SECTOR_SIZE];
static uint8_t pending[64 * SECTOR_SIZE];
static struct etch_slot slots[SLOTS];
static uint64_t rtc_ms;
static uint32_t key_uses;
static struct etch_key_ops counted;
static const struct etch_key_ops *software;

static int count_public_key(void *context, uint8_t out[64])
{
	key_uses++;
	return software->public_key(context, out);
}

static int count_sign(void *context, struct etch_signature *out, const uint8_t digest[32],
		      const uint8_t *extra)
{
	key_uses++;
	return software->sign(context, out, digest, extra);
}

/* Offline, the key's backend is the only way to the curve. */
static void resume_counting(void)
{
	test_signer_restart(&rig.signer);
	software = rig.signer.guard.config.key.ops;
	counted = *software;
	counted.public_key = count_public_key;
	counted.sign = count_sign;
	rig.signer.guard.config.key.ops = &counted;
	key_uses = rig.readings.bytes_read = rig.pending.bytes_read = rig.calls.bytes_read = 0;
	CHECK_OK(etch_notary_resume(&rig.notary, &rig.config));
	CHECK_OK(etch_notary_set_time(&rig.notary, rtc_ms += MINUTE_MS, ETCH_TIME_APPLICATION));
}

/* Fills the journal, and looks at a few wakes in a row for each 5% of it. */
static void fill(bool has_aggregator)
{
	uint32_t cheap = 0;

	rig_init(4, 1);
	ram_flash_init(&rig.readings, readings, SECTOR_SIZE, SECTORS, 4, &rig.power);
	ram_flash_init(&rig.pending, pending, SECTOR_SIZE, 64, 4, &rig.power);
	rig.config.slots = slots;
	rig.config.slot_count = SLOTS;
	rig.config.batch_size = 256;
	rig.config.batch_age_ms = 24 * 60 * MINUTE_MS;
	rig.policy.format = 2;
	memset(rig.policy.terms.aggregator, has_aggregator, ETCH_ADDRESS_SIZE);
	CHECK_OK(rig_boot());
	CHECK_OK(rig_provision());
	etch_notary_set_link(&rig.notary, false);
	rtc_ms = 1800000000000;
	CHECK_OK(etch_notary_set_time(&rig.notary, rtc_ms, ETCH_TIME_APPLICATION));

	for (uint32_t count = 0; rig_record(0) == 0; count++) {
		if (count % 256 == 0 || count % 3400 < 70) {
			CHECK_OK(etch_notary_suspend(&rig.notary));
		}
		if (count % 3400 >= 70 || rig_status().free_bytes < SECTOR_SIZE) {
			continue;
		}

		struct etch_status before = rig_status();

		resume_counting();
		CHECK_OK(rig_record(0));
		CHECK_OK(etch_notary_suspend(&rig.notary));

		struct etch_status after = rig_status();

		CHECK_EQUAL(after.next_index, before.next_index + 1);
		CHECK_EQUAL(after.recorded, before.recorded + 1);
		if (after.pending == before.pending) {
			CHECK(rig.readings.bytes_read + rig.pending.bytes_read +
				      rig.calls.bytes_read <=
			      READ_MAX);
			CHECK_EQUAL(key_uses, 0);
			cheap++;
		} else {
			CHECK(has_aggregator && key_uses > 0);
		}
	}
	CHECK(cheap > 1000);
	CHECK(!has_aggregator || rig_status().pending > SLOTS / 2);
}

TEST(wake, with_direct_commits_reads_little_and_leaves_the_key_alone)
{
	fill(false);
}

TEST(wake, with_an_aggregator_does_so_unless_a_batch_closes)
{
	fill(true);
}
