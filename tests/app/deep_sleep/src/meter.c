#include "meter.h"

#include <etch/secp256k1.h>

#include <string.h>

#include <zephyr/stats/stats.h>
#include <zephyr/storage/flash_map.h>

static uint32_t curve_operations;
static uint32_t journal_bytes_read;

#define COUNTED(type, name, parameters, arguments)                                                 \
	type __real_etch_secp256k1_##name parameters;                                              \
	type __wrap_etch_secp256k1_##name parameters                                               \
	{                                                                                          \
		curve_operations++;                                                                \
		return __real_etch_secp256k1_##name arguments;                                     \
	}

COUNTED(void, seed, (struct etch_secp256k1 * curve, const uint8_t *seed), (curve, seed))
COUNTED(int, public_key, (struct etch_secp256k1 * curve, uint8_t *out, const uint8_t *key),
	(curve, out, key))
COUNTED(int, sign,
	(struct etch_secp256k1 * curve, struct etch_signature *out, const uint8_t *digest,
	 const uint8_t *key, const uint8_t *extra),
	(curve, out, digest, key, extra))
COUNTED(int, recover,
	(uint8_t * out, const struct etch_signature *signature, const uint8_t *digest),
	(out, signature, digest))

uint32_t meter_curve_operations(void)
{
	return curve_operations;
}

/* The settings go straight to the flash driver, so only the journal comes this way. */
int __real_flash_area_read(const struct flash_area *area, off_t offset, void *out, size_t size);

int __wrap_flash_area_read(const struct flash_area *area, off_t offset, void *out, size_t size)
{
	journal_bytes_read += size;
	return __real_flash_area_read(area, offset, out, size);
}

uint32_t meter_journal_bytes_read(void)
{
	return journal_bytes_read;
}

static int find_bytes_read(struct stats_hdr *group, void *out, const char *name, uint16_t offset)
{
	if (strcmp(name, "bytes_read") == 0) {
		memcpy(out, (uint8_t *)group + offset, sizeof(uint32_t));
	}
	return 0;
}

uint32_t meter_flash_bytes_read(void)
{
	uint32_t bytes = UINT32_MAX;

	stats_walk(stats_group_find("flash_sim_stats"), find_bytes_read, &bytes);
	return bytes;
}
