#include "partition.h"

#include "watchdog.h"

#include <etch/ecc.h>

#include <zephyr/drivers/flash.h>
#include <zephyr/logging/log.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

static int read_area(void *area, uint8_t *out, uint32_t offset, size_t size)
{
	uint32_t errors = etch_ecc_errors();
	int error = flash_area_read(area, offset, out, size);

	return etch_ecc_errors() != errors ? -EBADMSG : error;
}

static int write_area(void *area, uint32_t offset, const uint8_t *bytes, size_t size)
{
	return flash_area_write(area, offset, bytes, size);
}

/* Flattening also serves memories that have no erase operation, such as MRAM. */
static int erase_area(void *area, uint32_t offset, uint32_t size)
{
	/* The kernel's clock stands still while erasing stalls the CPU, and the watchdog's runs. */
	etch_watchdog_feed();
	return flash_area_flatten(area, offset, size);
}

/* Returns 0 unless the pages are equal and fill the area: erasing must not reach a neighbour. */
static size_t page_size(const struct flash_area *area)
{
	struct flash_pages_info page;
	size_t size = 0;

	for (size_t offset = 0; offset < area->fa_size; offset += size) {
		off_t start = area->fa_off + (off_t)offset;

		if (flash_get_page_info_by_offs(area->fa_dev, start, &page) != 0 ||
		    page.start_offset != start || (size != 0 && page.size != size) ||
		    page.size > area->fa_size - offset) {
			return 0;
		}
		size = page.size;
	}
	return size;
}

int etch_partition_open(struct etch_storage *out, uint8_t id)
{
	const struct flash_area *area;
	int error = flash_area_open(id, &area);

	if (error != 0) {
		return error;
	}

	size_t page = page_size(area);
	uint32_t write_size = flash_area_align(area);

	if (page == 0 || write_size > ETCH_WRITE_SIZE_MAX) {
		LOG_ERR("The partition at 0x%lx needs whole, equal pages, and write blocks of at "
			"most %d bytes",
			(long)area->fa_off, ETCH_WRITE_SIZE_MAX);
		return -EINVAL;
	}

	uint32_t sector_size = DIV_ROUND_UP(ETCH_SECTOR_SIZE_MIN, page) * page;

	*out = (struct etch_storage){
		.read = read_area,
		.write = write_area,
		.erase = erase_area,
		.context = (void *)area,
		.sector_size = sector_size,
		.sector_count = area->fa_size / sector_size,
		.write_size = write_size,
		.erased = flash_area_erased_val(area),
	};
	return 0;
}
