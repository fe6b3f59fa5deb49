/* Which firmware is running, for the journal. */
#ifndef ETCH_PORT_FIRMWARE_H
#define ETCH_PORT_FIRMWARE_H

#include <stdbool.h>
#include <stdint.h>

struct etch_image {
	char version[33];
	uint8_t hash[32];
	bool has_hash;
};

/** From MCUboot's header if there is one, and otherwise from the build. It hashes nothing. */
void etch_firmware_identify(struct etch_image *out);

#endif
