/* T=1 over I2C, as NXP's UM11225 defines it for the SE05x. */
#ifndef ETCH_SE05X_T1_H
#define ETCH_SE05X_T1_H

#include <etch/services.h>

/** Three bytes of header, 254 of payload and two of CRC. */
#define ETCH_T1_FRAME_MAX 259

/** The longest that one block may wait, however many extensions the chip asks for. */
#define ETCH_T1_PATIENCE_MS 10000

/** Each transfer stands alone, from start to stop. It fails while a busy chip NACKs. */
struct etch_se05x_bus {
	int (*write)(void *context, const uint8_t *bytes, size_t size);
	int (*read)(void *context, uint8_t *out, size_t size);
	void (*sleep_us)(void *context, uint32_t duration_us);
	/** NULL if no pin controls the chip. */
	void (*power_cycle)(void *context);
	void *context;
};

/** Set the bus and the clock, then call etch_t1_reset. */
struct etch_t1 {
	struct etch_se05x_bus bus;
	struct etch_clock clock;
	uint16_t block_wait_ms;
	uint16_t guard_us;
	uint8_t poll_ms;
	uint8_t payload_max;
	bool send_sequence;
	bool receive_sequence;
	uint8_t frame[ETCH_T1_FRAME_MAX];
};

/** Restarts the chip itself: by its pin, or else by asking it to. Call etch_t1_reset next. */
void etch_t1_restart_chip(struct etch_t1 *t1);

/*
 * Both fail with -ETIMEDOUT if the chip is silent or stays busy, and with -EIO if frames stay
 * damaged or out of order. After any error, reset.
 */

/** Ends whatever the chip was doing, and takes its timing from its answer to reset. */
int etch_t1_reset(struct etch_t1 *t1);

/** Sends the APDU in @p buffer and puts the reply there. Returns its size, or -EMSGSIZE. */
int etch_t1_transceive(struct etch_t1 *t1, uint8_t *buffer, size_t capacity, size_t size);

#endif
