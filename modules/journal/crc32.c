#include <etch/crc32.h>

#define SHIFT(x)   ((x) >> 1 ^ ((x)&1U) * 0xedb88320U)
#define NIBBLE(x)  SHIFT(SHIFT(SHIFT(SHIFT(x))))
#define FOUR(f, x) f(x), f((x) + 1), f((x) + 2), f((x) + 3)
#define SIXTEEN(f) FOUR(f, 0U), FOUR(f, 4U), FOUR(f, 8U), FOUR(f, 12U)

static const uint32_t nibbles[16] = {SIXTEEN(NIBBLE)};

uint32_t etch_crc32(uint32_t crc, const uint8_t *bytes, size_t size)
{
	crc = ~crc;
	for (size_t i = 0; i < size; i++) {
		crc ^= bytes[i];
		crc = crc >> 4 ^ nibbles[crc & 15];
		crc = crc >> 4 ^ nibbles[crc & 15];
	}
	return ~crc;
}
