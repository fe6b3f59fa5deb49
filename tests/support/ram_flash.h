/* NOR flash in RAM that is as strict as a part with ECC, and whose power can be cut. */
#ifndef RAM_FLASH_H
#define RAM_FLASH_H

#include <etch/storage.h>

#include <stdbool.h>

/** Shared by all the flash of one device. */
struct power {
	/** Writes and erases until the one that is torn. 0: no cut is planned. */
	uint32_t cut_in;
	/** Everything fails until this is cleared. */
	bool off;
	uint64_t random;
};

/** Counts one write or erase, and returns whether power fails in the middle of it. */
bool power_fails(struct power *power);

/** Takes @p cells part of the way to @p target, or to erased if that is NULL. */
void power_tear(struct power *power, uint8_t *cells, const uint8_t *target, size_t size);

struct ram_flash {
	struct etch_storage storage;
	uint8_t *bytes;
	struct power *power;
	uint32_t writes;
	uint32_t erases;
	uint32_t bytes_read;
	/** Writes that were out of range, unaligned or over cells not erased. */
	uint32_t misuses;
};

void ram_flash_init(struct ram_flash *flash, uint8_t *bytes, uint32_t sector_size,
		    uint32_t sector_count, uint8_t write_size, struct power *power);

#endif
