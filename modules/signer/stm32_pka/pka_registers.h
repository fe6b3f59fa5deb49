/* PKA registers and RAM, in bytes from its base. zephyr_bus.c holds them to ST's headers. */
#ifndef ETCH_PKA_REGISTERS_H
#define ETCH_PKA_REGISTERS_H

enum {
	REG_CONTROL = 0x000,
	REG_STATUS = 0x004,
	REG_CLEAR = 0x008,
	RAM_START = 0x400,

	CONTROL_ENABLE = 1 << 0,
	CONTROL_START = 1 << 1,
	CONTROL_SIGN = 0x24 << 8,

	STATUS_READY = 1 << 0, /* v2 */
	STATUS_BUSY = 1 << 16,

	/* An event has the same bit in each register: interrupt, flag and clear. */
	EVENT_DONE = 1 << 17,
	EVENT_RAM_ERROR = 1 << 19,
	EVENT_ADDRESS_ERROR = 1 << 20,
	EVENT_OPERATION_ERROR = 1 << 21, /* v2 */
};

enum {
	V1_N_BITS = 0x400,
	V1_P_BITS = 0x404,
	V1_A_SIGN = 0x408,
	V1_A = 0x40c,
	V1_P = 0x460,
	V1_NONCE = 0x508,
	V1_G_X = 0x55c,
	V1_G_Y = 0x5b0,
	V1_DIGEST = 0xde8,
	V1_KEY = 0xe3c,
	V1_N = 0xe94,
	V1_RESULT = 0xee8,
	V1_R = 0x700,
	V1_S = 0x754,
	V1_POINT_X = 0x103c,
	V1_POINT_Y = 0x1090,
	V1_RAM_END = 0x11f8,
	V1_SUCCESS = 0,
};

enum {
	V2_N_BITS = 0x400,
	V2_P_BITS = 0x408,
	V2_A_SIGN = 0x410,
	V2_A = 0x418,
	V2_B = 0x520,
	V2_P = 0x1088,
	V2_NONCE = 0x12a0,
	V2_G_X = 0x578,
	V2_G_Y = 0x470,
	V2_DIGEST = 0xfe8,
	V2_KEY = 0xf28,
	V2_N = 0xf88,
	V2_RESULT = 0xfe0,
	V2_R = 0x730,
	V2_S = 0x788,
	V2_POINT_X = 0x1400,
	V2_POINT_Y = 0x1458,
	V2_RAM_END = 0x18d8,
	V2_SUCCESS = 0xd60d,
};

#endif
