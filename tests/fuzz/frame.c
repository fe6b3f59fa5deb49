/* Any noise on the line, and then a frame: the frame arrives whole. */
#include "fuzzer.h"
#include "etch_test.h"

#include <etch/frame.h>

static const uint8_t address[ETCH_ADDRESS_SIZE];
static struct etch_frame_reader reader;
static struct etch_span last;

static void feed(void *context, const uint8_t *bytes, size_t size)
{
	(void)context;
	for (size_t i = 0; i < size; i++) {
		last = etch_frame_read(&reader, address, bytes[i]);
		CHECK(last.size <= ETCH_MESSAGE_MAX);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	feed(NULL, data, size);
	etch_frame_write(feed, NULL, address, data, size);
	CHECK_EQUAL(last.size, size <= ETCH_MESSAGE_MAX ? size : 0);
	CHECK(last.size == 0 || memcmp(last.bytes, data, size) == 0);
	return 0;
}
