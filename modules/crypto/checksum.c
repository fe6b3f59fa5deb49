#include <etch/checksum.h>

#include "bytes.h"

/* Odd, so that multiplying by it loses nothing. */
#define FACTOR 0x9e3779b1U

uint32_t etch_checksum(const void *bytes, size_t size)
{
	const uint8_t *next = bytes;
	const uint8_t *end = next + size;
	uint32_t sum = 1;

	for (const uint8_t *last = end - size % 8; next != last; next += 8) {
		sum = rotate_right32(sum, 15) * FACTOR + load_le32(next);
		sum = sum * FACTOR + load_le32(&next[4]);
	}
	for (; next != end; next++) {
		sum = sum * FACTOR + *next;
	}
	return sum;
}
