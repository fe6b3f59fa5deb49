/*
 * NVS and FCB both erase a partition that they do not recognise, and Etch has them mounted before
 * main(). So this looks first: NVS must not take other data, nor FCB a key that is kept in NVS.
 */
#include "claim.h"

#include <etch/error.h>

#include <zephyr/drivers/flash.h>
#include <zephyr/logging/log.h>
#include <zephyr/sys/byteorder.h>
#include <zephyr/sys/crc.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

#if DT_HAS_CHOSEN(zephyr_settings_partition)
#define PARTITION DT_FIXED_PARTITION_ID(DT_CHOSEN(zephyr_settings_partition))
#else
#define PARTITION FIXED_PARTITION_ID(storage_partition)
#endif

/* NVS's entries run back from a sector's end: id (2), offset (2), size (2), 0xff, and a CRC. */
#define NVS_ENTRY_SIZE 8
/* More than one, as power cuts may have torn the first few. */
#define ENTRIES_TRIED  8

static uint32_t entry_span(const struct flash_area *area)
{
	return ROUND_UP(NVS_ENTRY_SIZE, flash_area_align(area));
}

static bool is_nvs_entry(const struct flash_area *area, uint32_t offset)
{
	uint8_t entry[NVS_ENTRY_SIZE];

	return flash_area_read(area, offset, entry, sizeof(entry)) == 0 && entry[6] == 0xff &&
	       sys_get_le16(&entry[2]) + sys_get_le16(&entry[4]) <= offset &&
	       entry[7] == crc8_ccitt(0xff, entry, sizeof(entry) - 1);
}

static bool holds_nvs(const struct flash_area *area, uint32_t page)
{
	for (uint32_t end = page; end <= area->fa_size; end += page) {
		for (uint32_t i = 1; i <= ENTRIES_TRIED; i++) {
			if (is_nvs_entry(area, end - i * entry_span(area))) {
				return true;
			}
		}
	}
	return false;
}

static bool holds_nothing(const struct flash_area *area, uint32_t page)
{
	for (uint32_t start = 0; start + page <= area->fa_size; start += page) {
		if (!etch_flash_is_blank(area, start, page - ENTRIES_TRIED * entry_span(area))) {
			return false;
		}
	}
	return true;
}

/* FCB starts each page that it uses with its magic number, inverted if flash erases to zero. */
static bool holds_fcb(const struct flash_area *area, uint32_t page)
{
#ifdef CONFIG_SETTINGS_FCB
	for (uint32_t start = 0; start < area->fa_size; start += page) {
		uint32_t magic;

		if (flash_area_read(area, start, &magic, sizeof(magic)) == 0 &&
		    (magic == CONFIG_SETTINGS_FCB_MAGIC || ~magic == CONFIG_SETTINGS_FCB_MAGIC)) {
			return true;
		}
	}
#endif
	return false;
}

static int check_partition(void)
{
	const struct flash_area *area;
	struct flash_pages_info page;

	RETURN_IF_ERROR(flash_area_open(PARTITION, &area));
	RETURN_IF_ERROR(flash_get_page_info_by_offs(area->fa_dev, area->fa_off, &page));
	if (IS_ENABLED(CONFIG_SETTINGS_FCB)) {
		if (holds_fcb(area, page.size) || !holds_nvs(area, page.size)) {
			return 0;
		}
		LOG_ERR("The settings are in NVS, and FCB would erase them. Set CONFIG_NVS");
		return -ENOTEMPTY;
	}

	uint32_t sector = page.size * COND_CODE_1(CONFIG_SETTINGS_NVS,
						  (CONFIG_SETTINGS_NVS_SECTOR_SIZE_MULT), (1));

	if (holds_nvs(area, sector) || holds_nothing(area, sector)) {
		return 0;
	}
	LOG_ERR("The settings partition holds something else. Move it, or erase it");
	return -ENOTEMPTY;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names. */
int __real_settings_backend_init(void);

int __wrap_settings_backend_init(void)
{
	RETURN_IF_ERROR(check_partition());
	return __real_settings_backend_init();
}
/* NOLINTEND(bugprone-reserved-identifier) */
