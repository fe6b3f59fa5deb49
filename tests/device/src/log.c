#include "etch_test.h"
#include "rig.h"

#include <etch/crc32.h>

#include <errno.h>

TEST_SUITE(log);

static struct etch_log ring;
static struct etch_log_cursor cursor;

static size_t entry_for(uint8_t out[200], uint64_t index)
{
	size_t size = test_random(&index) % 200;

	test_random_bytes(&index, out, size);

	/* Some entries end in bytes that look erased. */
	if (size % 3 == 0) {
		memset(&out[size / 2], 0xff, size - size / 2);
	}
	return size;
}

static int append_next(void)
{
	uint8_t entry[200];

	return etch_log_append(&ring, entry, entry_for(entry, ring.next), true);
}

static bool reads_back(uint64_t index)
{
	uint8_t expected[200];
	uint8_t entry[200];
	size_t size = entry_for(expected, index);
	int got = etch_log_read(&ring, &cursor, entry, sizeof(entry), index);

	CHECK(got == -EBADMSG || (got == (int)size && memcmp(entry, expected, size) == 0));
	return got >= 0;
}

static void mount(uint64_t released)
{
	rig.power.off = false;
	cursor = (struct etch_log_cursor){0};
	CHECK_OK(etch_log_mount(&ring, &rig.readings.storage));
	CHECK_OK(etch_log_release(&ring, released));
}

static uint64_t fill(void)
{
	int error;

	while ((error = append_next()) == 0) {
	}
	CHECK_EQUAL(error, -ENOSPC);
	return ring.next;
}

TEST(log, crc_has_the_standard_check_value)
{
	CHECK_EQUAL(
		etch_crc32(etch_crc32(0, (const uint8_t *)"1234", 4), (const uint8_t *)"56789", 5),
		0xcbf43926);
}

TEST(log, goes_round_the_ring_at_every_write_size)
{
	for (uint8_t write_size = 1; write_size <= ETCH_WRITE_SIZE_MAX; write_size *= 2) {
		uint64_t released = 0;

		rig_init(write_size, 1);
		mount(0);
		for (int lap = 0; lap < 6; lap++) {
			uint64_t end = fill();

			mount(released);
			CHECK_EQUAL(ring.next, end);
			CHECK_EQUAL(ring.tally, end);
			CHECK(!ring.torn);
			for (uint64_t index = released; index < end; index++) {
				CHECK(reads_back(index));
			}
			CHECK(reads_back(released));
			released += (end - released) * 2 / 3;
			CHECK_OK(etch_log_release(&ring, released));
		}
		CHECK(ring.opened > 3 * RIG_READING_SECTORS);
		CHECK_EQUAL(rig.readings.misuses, 0);
	}
}

TEST(log, keeps_every_accepted_entry_through_repeated_cuts)
{
	uint64_t random = 5;
	uint64_t released = 0;

	rig_init(8, 2);
	mount(0);
	for (int cut = 0; cut < 1500; cut++) {
		rig.power.cut_in = 1 + test_random(&random) % 12;
		while (!rig.power.off) {
			if (append_next() == -ENOSPC) {
				released += (ring.next - released + 1) / 2;
				CHECK_OK(etch_log_release(&ring, released));
			}
		}

		uint64_t accepted = ring.next;

		mount(released);
		CHECK(ring.next == accepted || ring.next == accepted + 1);
		for (uint64_t index = released; index < ring.next; index++) {
			CHECK(reads_back(index));
		}
	}
	CHECK_EQUAL(rig.readings.misuses, 0);
}

TEST(log, a_flipped_bit_costs_at_most_the_entry_that_it_is_in)
{
	rig_init(4, 1);
	mount(0);

	uint64_t end = fill();
	uint32_t lost_in_all = 0;

	for (size_t byte = 0; byte < sizeof(rig.reading_bytes); byte += 7) {
		uint32_t lost = 0;

		rig.reading_bytes[byte] ^= 1 << byte % 8;
		mount(0);
		CHECK(ring.next == end || (ring.next == end - 1 && ring.torn));
		for (uint64_t index = 0; index < end; index++) {
			lost += !reads_back(index);
		}
		CHECK(lost <= 1);
		lost_in_all += lost;
		rig.reading_bytes[byte] ^= 1 << byte % 8;
	}
	CHECK(lost_in_all > 0);
}

TEST(log, reads_a_sector_that_lost_both_labels)
{
	rig_init(4, 1);
	mount(0);

	uint64_t end = fill();

	memset(&rig.reading_bytes[3 * RIG_SECTOR_SIZE], 0, 96);
	mount(0);
	for (uint64_t index = end; index-- > 0;) {
		CHECK(reads_back(index));
	}
}

TEST(log, writes_past_cells_that_will_not_take_a_write)
{
	rig_init(4, 1);
	mount(0);
	CHECK_OK(append_next());
	rig.reading_bytes[ring.offset + 1] = 0x55;
	CHECK_OK(append_next());
	mount(0);
	CHECK_EQUAL(ring.next, 2);
	CHECK(reads_back(0) && reads_back(1));
}

TEST(log, refuses_flash_that_was_resized)
{
	rig_init(4, 1);
	mount(0);
	CHECK_OK(append_next());
	rig.readings.storage.sector_count--;
	CHECK_EQUAL(etch_log_mount(&ring, &rig.readings.storage), -EXDEV);
	rig.readings.storage.sector_count = 1;
	CHECK_EQUAL(etch_log_mount(&ring, &rig.readings.storage), -EINVAL);
}

/* Returns whether the short way was taken. */
static bool remounts_alike(void)
{
	struct etch_log quick;

	mount(0);
	if (etch_log_remount(&quick, &rig.readings.storage) != 0) {
		return false;
	}
	CHECK(quick.next == ring.next && quick.tally == ring.tally && quick.torn == ring.torn);
	CHECK(quick.opened == ring.opened && quick.offset == ring.offset);
	return true;
}

TEST(log, a_remount_finds_what_a_mount_does_or_gives_up)
{
	uint32_t quick = 0;

	rig_init(4, 3);
	mount(0);
	for (uint32_t step = 0; step < 300; step++) {
		uint8_t *label = &rig.reading_bytes[step % RIG_READING_SECTORS * RIG_SECTOR_SIZE];

		CHECK_OK(etch_log_release(&ring, ring.next));
		rig.power.cut_in = step % 3 == 0 ? 1 + step % 4 : 0;
		(void)append_next();
		rig.power.cut_in = 0;

		/* Both copies of one sector's label are lost, and then found again. */
		for (int pass = 0; pass < 2; pass++) {
			label[20] ^= 1;
			label[72 + 20] ^= 1;
			quick += remounts_alike();
		}
	}
	CHECK(ring.opened > 2 * RIG_READING_SECTORS && quick > 250);
}
