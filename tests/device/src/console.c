#include "etch_test.h"
#include "rig.h"

#include <etch/console.h>
#include <etch/frame.h>

TEST_SUITE(console);

static uint8_t output[1100];
static size_t output_size;

static void collect(void *context, const uint8_t *bytes, size_t size)
{
	(void)context;
	CHECK(output_size + size <= sizeof(output));
	memcpy(&output[output_size], bytes, size);
	output_size += size;
}

static void print(void *context, const char *text)
{
	collect(context, (const uint8_t *)text, strlen(text));
}

static bool answers(const char *command, const char *start)
{
	char line[128];
	char *words[6] = {line};
	int count = 1;

	memcpy(line, command, strlen(command) + 1);
	for (char *space = line; (space = strchr(space, ' ')) != NULL; words[count++] = space) {
		*space++ = '\0';
	}
	output_size = 0;
	etch_console_run(&rig.notary, count, words, print, NULL);
	return output_size >= strlen(start) && memcmp(output, start, strlen(start)) == 0;
}

TEST(console, answers_each_command_and_names_each_mistake)
{
	rig_init(8, 1);
	CHECK_OK(rig_boot());
	CHECK(answers("info", "ok provisioned=0 backend=software"));
	CHECK(answers("provision c0", "error EINVAL the policy is malformed"));
	CHECK(answers("send - 0 00", "error ENOENT"));
	CHECK_OK(rig_provision());
	CHECK(answers("info", "ok provisioned=1 backend=software address=0x"));
	CHECK(answers("record hello", "ok index=1"));
	CHECK(answers("record -x 00ff", "ok index=2"));
	CHECK(answers("record -x 0ff", "error EINVAL the reading is not whole bytes"));
	CHECK(answers("record two words", "error EINVAL usage"));
	CHECK(answers("send - 1.5 -", "error EINVAL the value"));
	CHECK(answers("send 0x12 0 -", "error EINVAL the address"));
	CHECK(answers("send - 0 6000", "error EPERM"));
	CHECK(answers("flush", "ok"));
	CHECK(answers("status", "ok state=syncing recorded=2 final=0 next_index=3 nonce=0"));
	CHECK(answers("erase", "error EINVAL the commands are"));
}

static size_t read_frames(const uint8_t *address, const uint8_t *expected)
{
	static struct etch_frame_reader reader;
	size_t size = 0;

	for (size_t i = 0; i < output_size; i++) {
		struct etch_span message = etch_frame_read(&reader, address, output[i]);

		CHECK(message.size == 0 || memcmp(message.bytes, expected, message.size) == 0);
		size += message.size;
	}
	return size;
}

TEST(console, frames_are_cobs_with_a_crc)
{
	static const uint8_t address[ETCH_ADDRESS_SIZE] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
							   11, 12, 13, 14, 15, 16, 17, 18, 19, 20};
	static uint8_t message[ETCH_MESSAGE_MAX];

	output_size = 0;
	etch_frame_write(collect, NULL, address, (const uint8_t[]){0xc1, 0}, 2);
	CHECK_HEX(output, output_size,
		  "00160102030405060708090a0b0c0d0e0f1011121314c1058907315900");

	for (size_t size = 1; size <= sizeof(message); size += size < 300 ? 1 : 181) {
		memset(message, size % 3 == 0 ? 0 : 0x55, size);
		output_size = 0;
		etch_frame_write(collect, NULL, address, message, size);
		CHECK_EQUAL(read_frames(address, message), size);
		CHECK_EQUAL(read_frames(rig_owner_key, message), 0);
		output[output_size / 2] ^= 0x20;
		CHECK_EQUAL(read_frames(address, message), 0);
	}
}
