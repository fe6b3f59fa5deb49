#include "firmware.h"

#include <etch/error.h>

#include <string.h>

#include <zephyr/kernel.h>
#include <zephyr/storage/flash_map.h>

#if __has_include(<zephyr/app_version.h>)
#include <zephyr/app_version.h>
#else
#define APP_VERSION_STRING ""
#endif

/* The layout of an image, from MCUboot's design document. */
#define IMAGE_MAGIC    0x96f3b83d
#define TLV_AREA_MAGIC 0x6907
#define TLV_SHA256     0x10

struct image_header {
	uint32_t magic;
	uint32_t load_address;
	uint16_t header_size;
	uint16_t protected_size;
	uint32_t image_size;
	uint32_t flags;
	uint8_t major;
	uint8_t minor;
	uint16_t revision;
	uint32_t build;
};

struct tlv {
	uint16_t type;
	uint16_t size;
};

BUILD_ASSERT(IS_ENABLED(CONFIG_LITTLE_ENDIAN));

/* scripts/stamp_hash.py replaces this text after the link. */
static const char stamp[] = "Etch stamps the image hash here.";

static char version[ETCH_FIRMWARE_VERSION_MAX + 1];
static uint8_t hash[32];

/* NULL for an image in a format that the script does not rewrite. */
static const uint8_t *read_stamp(void)
{
	const volatile char *stamped = stamp;

	for (size_t i = 0; i < sizeof(hash); i++) {
		hash[i] = stamped[i];
	}
	return memcmp(hash, "Etch sta", 8) != 0 ? hash : NULL;
}

static int read_hash(uint8_t out[32], const struct flash_area *slot, uint32_t offset)
{
	struct tlv tlv;

	RETURN_IF_ERROR(flash_area_read(slot, offset, &tlv, sizeof(tlv)));
	if (tlv.type != TLV_AREA_MAGIC) {
		return -ENOENT;
	}

	uint32_t end = offset + tlv.size;

	for (offset += sizeof(tlv); offset < end; offset += sizeof(tlv) + tlv.size) {
		RETURN_IF_ERROR(flash_area_read(slot, offset, &tlv, sizeof(tlv)));
		if (tlv.type == TLV_SHA256 && tlv.size == 32) {
			return flash_area_read(slot, offset + sizeof(tlv), out, tlv.size);
		}
	}
	return -ENOENT;
}

static __maybe_unused int read_header(uint8_t slot_id)
{
	const struct flash_area *slot;
	struct image_header header;

	RETURN_IF_ERROR(flash_area_open(slot_id, &slot));
	RETURN_IF_ERROR(flash_area_read(slot, 0, &header, sizeof(header)));
	if (header.magic != IMAGE_MAGIC) {
		return -ENOENT;
	}
	RETURN_IF_ERROR(read_hash(hash, slot,
				  header.header_size + header.image_size + header.protected_size));
	snprintk(version, sizeof(version), header.build ? "%u.%u.%u+%u" : "%u.%u.%u", header.major,
		 header.minor, header.revision, header.build);
	return 0;
}

struct etch_firmware etch_firmware_identify(void)
{
	/* An image that runs from RAM may have come from either slot. */
#if (defined(CONFIG_BOOTLOADER_MCUBOOT) || defined(CONFIG_MCUBOOT_IMG_MANAGER)) &&                 \
	(defined(CONFIG_XIP) || defined(CONFIG_ARCH_POSIX)) &&                                     \
	DT_FIXED_PARTITION_EXISTS(DT_CHOSEN(zephyr_code_partition))
	if (read_header(DT_FIXED_PARTITION_ID(DT_CHOSEN(zephyr_code_partition))) == 0) {
		return (struct etch_firmware){version, hash};
	}
#endif
	return (struct etch_firmware){APP_VERSION_STRING, read_stamp()};
}
