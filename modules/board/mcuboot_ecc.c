/*
 * A torn word in a slot's trailer may read as erased, and yet cannot be written. MCUboot would try
 * to at every boot, and stop. As zeros it counts as written, which is how ST's bootloader sees it.
 */
#include <etch/ecc.h>

#include <string.h>

#include <zephyr/storage/flash_map.h>

extern __typeof__(flash_area_read) __real_flash_area_read;

int __wrap_flash_area_read(const struct flash_area *area, off_t offset, void *out, size_t size)
{
	uint32_t errors = etch_ecc_errors();
	int error = __real_flash_area_read(area, offset, out, size);

	if (etch_ecc_errors() != errors) {
		memset(out, 0, size);
	}
	return error;
}
