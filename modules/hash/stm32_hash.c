#include <etch/stm32_hash.h>

#include "stm32_hash_registers.h"

#include <errno.h>

/* The last two blocks take under 200 cycles of the bus clock, and each poll at least one. */
#define POLLS_MAX 10000

int etch_stm32_hash_digest(void *context, uint8_t out[ETCH_HASH_SIZE], const uint8_t *data,
			   size_t size)
{
	const struct etch_stm32_hash *hash = context;
	const struct etch_registers bus = hash->registers;
	uint32_t last_bits = 8 * (size % 4);

	bus.write(bus.context, REG_CONTROL, hash->sha256_bits | CONTROL_BYTE_DATA | CONTROL_INIT);
	bus.write(bus.context, REG_START, last_bits);

	/* A write to a full FIFO stalls the bus, so there is nothing to poll. */
	for (; size >= 4; size -= 4, data += 4) {
		bus.write(bus.context, REG_INPUT,
			  data[0] | data[1] << 8 | data[2] << 16 | (uint32_t)data[3] << 24);
	}
	if (size > 0) {
		uint32_t word = 0;

		while (size > 0) {
			word = word << 8 | data[--size];
		}
		bus.write(bus.context, REG_INPUT, word);
	}
	bus.write(bus.context, REG_START, last_bits | START_DIGEST);

	for (int polls = 0; !(bus.read(bus.context, REG_STATUS) & STATUS_DIGEST_READY); polls++) {
		if (polls == POLLS_MAX) {
			return -ETIMEDOUT;
		}
	}
	for (uint32_t i = 0; i < ETCH_HASH_SIZE; i += 4) {
		uint32_t word = bus.read(bus.context, REG_DIGEST + i);

		out[i] = (uint8_t)(word >> 24);
		out[i + 1] = (uint8_t)(word >> 16);
		out[i + 2] = (uint8_t)(word >> 8);
		out[i + 3] = (uint8_t)word;
	}
	return 0;
}
