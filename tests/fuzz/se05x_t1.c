/* The input is all that the chip says: frames that get a true CRC, noise, and NACKs. */
#include "fuzzer.h"
#include <etch/se05x_t1.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct chip {
	const uint8_t *script;
	size_t script_size;
	uint8_t frame[3 + 255 + 2];
	size_t frame_size;
	size_t frame_read;
	uint64_t now_us;
};

static uint8_t next(struct chip *chip)
{
	if (chip->script_size == 0) {
		return 0;
	}
	chip->script_size--;
	return *chip->script++;
}

static void make_frame(struct chip *chip, bool sound)
{
	uint16_t crc = 0xffff;
	size_t size = 3;

	for (size_t i = 0; i < size; i++) {
		chip->frame[i] = i == 0 && sound ? 0xa5 : next(chip);
		size += i == 2 ? chip->frame[i] : 0;
		crc ^= chip->frame[i];
		for (int bit = 0; bit < 8; bit++) {
			crc = crc >> 1 ^ (crc & 1 ? 0x8408 : 0);
		}
	}
	chip->frame[size] = sound ? (uint8_t)~crc : next(chip);
	chip->frame[size + 1] = (uint8_t)(~crc >> 8);
	chip->frame_size = size + 2;
	chip->frame_read = 0;
}

static int refuse(struct chip *chip)
{
	chip->now_us += 300000;
	return -EIO;
}

static int write_bytes(void *context, const uint8_t *bytes, size_t size)
{
	struct chip *chip = context;
	uint8_t choice = next(chip);

	if (size != 5U + bytes[2]) {
		abort();
	}
	if (choice == 0) {
		return refuse(chip);
	}
	make_frame(chip, choice > 16);
	return 0;
}

static int read_bytes(void *context, uint8_t *out, size_t size)
{
	struct chip *chip = context;

	if (chip->frame_read >= chip->frame_size) {
		return refuse(chip);
	}
	for (size_t i = 0; i < size; i++) {
		out[i] = chip->frame_read < chip->frame_size ? chip->frame[chip->frame_read++] : 0;
	}
	return 0;
}

static void sleep_us(void *context, uint32_t duration_us)
{
	((struct chip *)context)->now_us += duration_us;
}

static uint64_t now_ms(void *context)
{
	return ((struct chip *)context)->now_us / 1000;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct chip chip = {.script = data, .script_size = size};
	struct etch_t1 t1 = {
		.bus = {write_bytes, read_bytes, sleep_us, NULL, &chip},
		.clock = {now_ms, &chip},
		.block_wait_ms = 1000,
		.payload_max = 32,
	};
	uint8_t buffer[100] = {0};
	int result = next(&chip) & 1 ? etch_t1_reset(&t1) : 0;

	while (result >= 0) {
		result = etch_t1_transceive(&t1, buffer, sizeof(buffer),
					    next(&chip) % sizeof(buffer));
		if (result > (int)sizeof(buffer)) {
			abort();
		}
	}
	if (result != -EIO && result != -ETIMEDOUT && result != -EMSGSIZE) {
		abort();
	}
	return 0;
}
