/* What the kinds of packet share. */
#ifndef ETCH_ACCOUNT_PACKET_H
#define ETCH_ACCOUNT_PACKET_H

#include <stddef.h>
#include <stdint.h>

/* A packet's first byte. Below these it is a fragment's. */
enum packet_kind {
	PACKET_STATUS = 0x80,
	PACKET_ENVELOPE = 0x81,
	PACKET_CHALLENGE = 0x82,
	PACKET_MESSAGE = 0xc0, /* And above: the prefix of an RLP list. */
};

/* Big-endian, of up to 4 bytes. */
static inline void put_number(uint8_t *out, size_t size, uint32_t value)
{
	for (; size > 0; value >>= 8) {
		out[--size] = (uint8_t)value;
	}
}

static inline uint32_t get_number(const uint8_t *bytes, size_t size)
{
	uint32_t value = 0;

	for (size_t i = 0; i < size; i++) {
		value = value << 8 | bytes[i];
	}
	return value;
}

#endif
