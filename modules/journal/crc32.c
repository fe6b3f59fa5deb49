#include <etch/crc32.h>

/* The CRC is linear, so a byte's entry is the sum of its bits' entries. */
#define TERM(x, bit, entry) (((x) >> (bit)&1U) * (entry))
#define ENTRY(x)                                                                                   \
	(TERM(x, 0, 0x77073096U) ^ TERM(x, 1, 0xee0e612cU) ^ TERM(x, 2, 0x076dc419U) ^             \
	 TERM(x, 3, 0x0edb8832U) ^ TERM(x, 4, 0x1db71064U) ^ TERM(x, 5, 0x3b6e20c8U) ^             \
	 TERM(x, 6, 0x76dc4190U) ^ TERM(x, 7, 0xedb88320U))
#define FOUR(x, step)                                                                              \
	ENTRY(x), ENTRY((x) + (step)), ENTRY((x) + 2 * (step)), ENTRY((x) + 3 * (step))
#define SIXTEEN(x, step)                                                                           \
	FOUR(x, step), FOUR((x) + 4 * (step), step), FOUR((x) + 8 * (step), step),                 \
		FOUR((x) + 12 * (step), step)

#ifdef CONFIG_ETCH_CRYPTO_SMALL

static const uint32_t nibbles[16] = {SIXTEEN(0U, 16U)};

static inline uint32_t shift_byte(uint32_t crc)
{
	crc = crc >> 4 ^ nibbles[crc & 15];
	return crc >> 4 ^ nibbles[crc & 15];
}

#else

#define QUARTER(x)                                                                                 \
	SIXTEEN(x, 1U), SIXTEEN((x) + 16, 1U), SIXTEEN((x) + 32, 1U), SIXTEEN((x) + 48, 1U)

static const uint32_t entries[256] = {QUARTER(0U), QUARTER(64U), QUARTER(128U), QUARTER(192U)};

static inline __attribute__((always_inline)) uint32_t shift_byte(uint32_t crc)
{
	return crc >> 8 ^ entries[crc & 255];
}

#endif

uint32_t etch_crc32(uint32_t crc, const uint8_t *bytes, size_t size)
{
	crc = ~crc;
	for (; size >= 4; size -= 4, bytes += 4) {
		crc ^= bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
		crc = shift_byte(shift_byte(shift_byte(shift_byte(crc))));
	}
	for (; size > 0; size--) {
		crc = shift_byte(crc ^ *bytes++);
	}
	return ~crc;
}
