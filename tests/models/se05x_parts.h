/* What the layers of the SE05x model share. */
#ifndef SE05X_PARTS_H
#define SE05X_PARTS_H

#include "se05x_model.h"

enum se05x_status {
	SW_OK = 0x9000,
	SW_WRONG_LENGTH = 0x6700,
	SW_SECURITY = 0x6982,
	SW_CONDITIONS = 0x6985,
	SW_POLICY = 0x6986,
	SW_BAD_DATA = 0x6a80,
	SW_NOT_FOUND = 0x6a82,
	SW_MEMORY_FULL = 0x6a84,
	SW_NO_SUCH_KEY = 0x6a88,
	SW_UNKNOWN_COMMAND = 0x6d00,
};

struct se05x_bytes {
	const uint8_t *at;
	size_t size;
};

struct se05x_command {
	uint32_t header; /**< CLA, INS, P1 and P2, without the bit for secure messaging. */
	struct se05x_bytes data;
	bool secure;
};

struct se05x_reply {
	uint8_t data[128];
	size_t size;
};

/** Whether this fault strikes now. */
bool se05x_strikes(struct se05x_model *model, enum se05x_fault fault);

bool se05x_parse(struct se05x_command *out, const uint8_t *apdu, size_t size);
enum se05x_status se05x_run_applet(struct se05x_model *model, struct se05x_reply *reply,
				   struct se05x_command command);

static inline uint32_t se05x_word(const uint8_t *bytes)
{
	return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

#endif
