/*
 * Writes only to a sector that is blank, and erases it again. The journal erases a sector before it
 * uses it, so a power cut in between does no harm either.
 */
#include "partition.h"
#include "selftest.h"

#include <etch/crc32.h>

#define CHUNK_SIZE 256

struct survey {
	uint32_t crc;
	int blank_sector; /**< The last, or -1. */
};

static struct survey survey(const struct etch_storage *storage)
{
	struct survey found = {.blank_sector = -1};
	uint8_t chunk[CHUNK_SIZE];
	uint8_t erased[CHUNK_SIZE];

	memset(erased, storage->erased, sizeof(erased));
	for (uint32_t sector = 0; sector < storage->sector_count; sector++) {
		bool blank = true;

		for (uint32_t at = 0; at < storage->sector_size; at += sizeof(chunk)) {
			uint32_t offset = sector * storage->sector_size + at;

			/* A write that was once torn is no fault of the flash. */
			if (storage->read(storage->context, chunk, offset, sizeof(chunk)) != 0) {
				memset(chunk, ~storage->erased, sizeof(chunk));
			}
			blank = blank && memcmp(chunk, erased, sizeof(chunk)) == 0;
			found.crc = etch_crc32(found.crc, chunk, sizeof(chunk));
		}
		found.blank_sector = blank ? (int)sector : found.blank_sector;
	}
	return found;
}

static void try_sector(const struct etch_storage *storage, uint32_t start)
{
	const uint32_t ends[] = {start, start + storage->sector_size - CHUNK_SIZE};
	uint8_t pattern[CHUNK_SIZE];
	uint8_t chunk[CHUNK_SIZE];

	for (size_t i = 0; i < sizeof(pattern); i++) {
		pattern[i] = (uint8_t)i;
	}
	zassert_ok(storage->erase(storage->context, start, storage->sector_size));
	ARRAY_FOR_EACH(ends, end)
	{
		/* As the journal does: first one write block, and then more beside it. */
		size_t first = storage->write_size;

		zexpect_ok(storage->write(storage->context, ends[end], pattern, first));
		zexpect_ok(storage->write(storage->context, ends[end] + first, &pattern[first],
					  sizeof(pattern) - first));
		zexpect_ok(storage->read(storage->context, chunk, ends[end], sizeof(chunk)));
		zexpect_mem_equal(chunk, pattern, sizeof(pattern), "flash reads back wrongly");
	}
	zassert_ok(storage->erase(storage->context, start, storage->sector_size));
}

ZTEST(selftest, test_flash)
{
	const struct {
		const char *name;
		uint8_t id;
	} partitions[] = {
		{"readings", FIXED_PARTITION_ID(etch_readings_partition)},
		{"pending", FIXED_PARTITION_ID(etch_pending_partition)},
#if FIXED_PARTITION_EXISTS(etch_calls_partition)
		{"calls", FIXED_PARTITION_ID(etch_calls_partition)},
#endif
	};
	bool written = false;

	ARRAY_FOR_EACH(partitions, i)
	{
		const char *name = partitions[i].name;
		struct etch_storage storage;

		zassert_ok(etch_partition_open(&storage, partitions[i].id), "cannot open %s", name);

		struct survey before = survey(&storage);

		if (before.blank_sector < 0) {
			TC_PRINT("%s: no sector is blank, so none was written\n", name);
			continue;
		}
		try_sector(&storage, before.blank_sector * storage.sector_size);
		zassert_equal(survey(&storage).crc, before.crc, "%s is not as it was", name);
		TC_PRINT("%s: sector %d written, read and erased\n", name, before.blank_sector);
		written = true;
	}
	if (!written) {
		ztest_test_skip();
	}
}
