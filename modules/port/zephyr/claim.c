#include "claim.h"
#include "store.h"

#include <etch/error.h>
#include <etch/log.h>
#include <etch/table.h>

#include <string.h>

#include <zephyr/logging/log.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

/*
 * A power cut in the first erase or write leaves bytes that could be anyone's. So the claim says
 * beforehand which partitions Etch has taken, and spares later boots the search.
 */
struct extent {
	uint32_t offset;
	uint32_t size;
};

bool etch_flash_is_blank(const struct flash_area *area, uint32_t offset, uint32_t size)
{
	uint8_t piece[64];
	uint8_t first;

	if (flash_area_read(area, offset, &first, 1) != 0) {
		return false;
	}
	for (uint32_t done = 0; done < size; done += sizeof(piece)) {
		size_t length = MIN(size - done, sizeof(piece));

		if (flash_area_read(area, offset + done, piece, length) != 0 || piece[0] != first ||
		    memcmp(piece, &piece[1], length - 1) != 0) {
			return false;
		}
	}
	return true;
}

/* A journal that fails to mount counts: opening it will say what is wrong, and write nothing. */
static bool holds_journal(const struct etch_storage *storage)
{
	struct etch_log log;
	struct etch_table table;

	return etch_log_mount(&log, storage) != 0 || log.opened > 0 ||
	       etch_table_mount(&table, storage) != 0 || table.generation > 0;
}

int etch_claim_journal(const struct etch_storage *readings, const struct etch_storage *pending,
		       const struct etch_storage *calls)
{
	const struct etch_storage *const partitions[] = {readings, pending, calls};
	struct extent claimed[ARRAY_SIZE(partitions)] = {0};
	bool changed = false;

	etch_store_load_claim(claimed, sizeof(claimed));
	for (size_t i = 0; i < ARRAY_SIZE(partitions) && partitions[i] != NULL; i++) {
		const struct flash_area *area = partitions[i]->context;
		const struct extent extent = {area->fa_off, area->fa_size};

		if (memcmp(&claimed[i], &extent, sizeof(extent)) == 0) {
			continue;
		}
		if (!holds_journal(partitions[i]) && !etch_flash_is_blank(area, 0, extent.size)) {
			LOG_ERR("The partition at 0x%x holds something else. Move it, or erase it",
				extent.offset);
			return -ENOTEMPTY;
		}
		claimed[i] = extent;
		changed = true;
	}
	return changed ? etch_store_save_claim(claimed, sizeof(claimed)) : 0;
}
