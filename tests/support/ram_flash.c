#include "ram_flash.h"

#include "etch_test.h"

#include <errno.h>

#define ERASED 0xff

bool power_fails(struct power *power)
{
	power->off |= power->cut_in != 0 && --power->cut_in == 0;
	return power->off;
}

void power_tear(struct power *power, uint8_t *cells, const uint8_t *target, size_t size)
{
	/* Nothing done, all done but unreported, a prefix done, or any bits done. */
	uint64_t manner = test_random(&power->random) % 4;
	size_t prefix = manner == 0 ? 0 : manner == 1 ? size : test_random(&power->random) % size;

	for (size_t i = 0; i < size; i++) {
		uint8_t wanted = target == NULL ? ERASED : target[i];
		uint8_t done = i < prefix ? 0xff : 0;

		done = manner == 3 ? (uint8_t)test_random(&power->random) : done;
		cells[i] = (uint8_t)((wanted & done) | (cells[i] & ~done));
	}
}

static bool usable(struct ram_flash *flash, uint32_t offset, size_t size, uint32_t unit)
{
	bool valid = offset + size <= flash->storage.sector_size * flash->storage.sector_count &&
		     offset % unit == 0 && size % unit == 0;

	flash->misuses += !valid;
	return valid && !flash->power->off;
}

static int flash_read(void *context, uint8_t *out, uint32_t offset, size_t size)
{
	struct ram_flash *flash = context;

	if (!usable(flash, offset, size, 1)) {
		return -EIO;
	}
	flash->bytes_read += (uint32_t)size;
	memcpy(out, &flash->bytes[offset], size);
	return 0;
}

static int flash_write(void *context, uint32_t offset, const uint8_t *bytes, size_t size)
{
	struct ram_flash *flash = context;

	if (!usable(flash, offset, size, flash->storage.write_size)) {
		return -EIO;
	}
	for (size_t i = 0; i < size; i++) {
		if (flash->bytes[offset + i] != ERASED) {
			flash->misuses++;
			return -EIO;
		}
	}
	flash->writes++;
	if (power_fails(flash->power)) {
		power_tear(flash->power, &flash->bytes[offset], bytes, size);
		return -EIO;
	}
	memcpy(&flash->bytes[offset], bytes, size);
	return 0;
}

static int flash_erase(void *context, uint32_t offset, uint32_t size)
{
	struct ram_flash *flash = context;

	if (!usable(flash, offset, size, flash->storage.sector_size)) {
		return -EIO;
	}
	flash->erases += size / flash->storage.sector_size;
	if (power_fails(flash->power)) {
		power_tear(flash->power, &flash->bytes[offset], NULL, size);
		return -EIO;
	}
	memset(&flash->bytes[offset], ERASED, size);
	return 0;
}

void ram_flash_init(struct ram_flash *flash, uint8_t *bytes, uint32_t sector_size,
		    uint32_t sector_count, uint8_t write_size, struct power *power)
{
	*flash = (struct ram_flash){.storage = {.read = flash_read,
						.write = flash_write,
						.erase = flash_erase,
						.context = flash,
						.sector_size = sector_size,
						.sector_count = sector_count,
						.write_size = write_size,
						.erased = ERASED},
				    .bytes = bytes,
				    .power = power};
	memset(bytes, ERASED, (size_t)sector_size * sector_count);
}
