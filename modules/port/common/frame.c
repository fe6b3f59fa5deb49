#include <etch/crc32.h>
#include <etch/frame.h>

#include <string.h>

/* COBS: each run of non-zero bytes follows its length plus one; a full run stands for no zero. */
#define FULL_RUN 255

static void checksum(uint8_t out[ETCH_FRAME_CRC_SIZE], const uint8_t *address,
		     const uint8_t *message, size_t size)
{
	uint32_t crc = etch_crc32(etch_crc32(0, address, ETCH_ADDRESS_SIZE), message, size);

	for (int i = 0; i < ETCH_FRAME_CRC_SIZE; i++) {
		out[i] = (uint8_t)(crc >> 8 * i);
	}
}

void etch_frame_write(void (*put)(void *context, const uint8_t *bytes, size_t size), void *context,
		      const uint8_t address[ETCH_ADDRESS_SIZE], const uint8_t *message, size_t size)
{
	static const uint8_t delimiter;
	uint8_t crc[ETCH_FRAME_CRC_SIZE];
	/* The last part is the zero that COBS imagines at the end, which closes the last run. */
	const struct etch_span parts[] = {
		{address, ETCH_ADDRESS_SIZE}, {message, size}, {crc, sizeof(crc)}, {&delimiter, 1}};
	uint8_t run[FULL_RUN];
	size_t length = 1;

	checksum(crc, address, message, size);
	put(context, &delimiter, 1);
	for (size_t part = 0; part < sizeof(parts) / sizeof(parts[0]); part++) {
		for (size_t i = 0; i < parts[part].size; i++) {
			uint8_t byte = parts[part].bytes[i];

			if (byte != 0) {
				run[length++] = byte;
			}
			if (byte == 0 || length == FULL_RUN) {
				run[0] = (uint8_t)length;
				put(context, run, length);
				length = 1;
			}
		}
	}
	put(context, &delimiter, 1);
}

static void keep(struct etch_frame_reader *reader, uint8_t byte)
{
	if (reader->size == sizeof(reader->bytes)) {
		reader->overflow = true;
	} else {
		reader->bytes[reader->size++] = byte;
	}
}

static struct etch_span checked_message(const struct etch_frame_reader *reader,
					const uint8_t *address)
{
	const uint8_t *message = &reader->bytes[ETCH_ADDRESS_SIZE];
	uint8_t crc[ETCH_FRAME_CRC_SIZE];

	if (reader->overflow || reader->run_left != 0 ||
	    reader->size <= ETCH_ADDRESS_SIZE + sizeof(crc) ||
	    memcmp(reader->bytes, address, ETCH_ADDRESS_SIZE) != 0) {
		return (struct etch_span){0};
	}

	size_t size = reader->size - ETCH_ADDRESS_SIZE - sizeof(crc);

	checksum(crc, address, message, size);
	return (struct etch_span){message,
				  memcmp(crc, &message[size], sizeof(crc)) == 0 ? size : 0};
}

struct etch_span etch_frame_read(struct etch_frame_reader *reader,
				 const uint8_t address[ETCH_ADDRESS_SIZE], uint8_t byte)
{
	struct etch_span message = {0};

	if (byte == 0) {
		message = checked_message(reader, address);
		reader->size = 0;
		reader->run_left = 0;
		reader->zero_owed = false;
		reader->overflow = false;
	} else if (reader->run_left > 0) {
		keep(reader, byte);
		reader->run_left--;
	} else {
		if (reader->zero_owed) {
			keep(reader, 0);
		}
		reader->run_left = byte - 1;
		reader->zero_owed = byte != FULL_RUN;
	}
	return message;
}
