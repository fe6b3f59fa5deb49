/* Messages over a byte stream, to `etch bridge`. docs/reviewers/protocol.md gives the format. */
#ifndef ETCH_FRAME_H
#define ETCH_FRAME_H

#include <etch/protocol.h>

#define ETCH_FRAME_CRC_SIZE 4

/** Zero it before its first byte. Its members are private. */
struct etch_frame_reader {
	uint8_t bytes[ETCH_ADDRESS_SIZE + ETCH_MESSAGE_MAX + ETCH_FRAME_CRC_SIZE];
	uint16_t size;
	uint8_t run_left;
	bool zero_owed;
	bool overflow;
};

void etch_frame_write(void (*put)(void *context, const uint8_t *bytes, size_t size), void *context,
		      const uint8_t address[ETCH_ADDRESS_SIZE], const uint8_t *message,
		      size_t size);

/** Returns the message, valid until the next call, when a good frame for @p address ends. */
struct etch_span etch_frame_read(struct etch_frame_reader *reader,
				 const uint8_t address[ETCH_ADDRESS_SIZE], uint8_t byte);

#endif
