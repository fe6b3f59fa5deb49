/* Packets from a carrier that lacks the relay key, or from a link that mangles them. */
#include "fuzzer.h"
#include "etch_test.h"
#include "rig.h"

#include <stdlib.h>

static struct etch_packetizer packetizer;
static struct etch_link_profile profile;
static size_t message_size;

static size_t make_message(void *context, uint8_t message[ETCH_MESSAGE_MAX], uint64_t *wake_ms)
{
	(void)context;
	*wake_ms = ETCH_NEVER;
	memset(message, 0xf9, message_size);
	return message_size;
}

static void take_message(void *context, const uint8_t *message, size_t size)
{
	struct etch_downlink decoded;

	(void)context;
	CHECK(size > 0 && message[0] >= 0xc0 && size <= ETCH_PACKET_MAX);
	if (etch_downlink_decode(&decoded, message, size) == 0) {
		CHECK(profile.is_authenticated || decoded.type == ETCH_MESSAGE_POLICY);
	}
}

/* Into exactly as much room as the profile promises. */
static void send_some(int count)
{
	uint8_t *packet = malloc(profile.packet_size);
	uint64_t wake_ms;

	while (count-- > 0) {
		CHECK(etch_packetizer_step(&packetizer, packet, &wake_ms) <= profile.packet_size);
	}
	free(packet);
}

/* After two bytes for the link, each packet follows a byte for its size and one for the time. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint16_t sizes[] = {ETCH_PACKET_MIN, 52, 222, ETCH_PACKET_MAX};
	static const struct etch_endpoint endpoint = {make_message, take_message, NULL};

	if (rig.config.signer == NULL) {
		rig_start();
	}
	if (size < 2) {
		return 0;
	}
	profile = (struct etch_link_profile){sizes[data[0] % 4], 0, data[0] & 4, data[0] & 8};
	message_size = 4 * (size_t)data[1] + 4;
	CHECK_OK(etch_packetizer_open(&packetizer, &rig.notary.account, &endpoint));
	etch_packetizer_set_link(&packetizer, &profile);
	packetizer.fragments.id = 0;
	/* As if it had signed, without the cost of a signature in each run. */
	packetizer.session.sent = 1;
	send_some(1);

	for (size_t at = 2, count = 0; count < 32 && at + 2 < size && data[at] <= size - at - 2;
	     at += 2 + data[at], count++) {
		rig.signer.clock.now_ms += (data[at + 1] >> 2) * 1000ULL;
		etch_packetizer_receive(&packetizer, &data[at + 2], data[at]);
		send_some(data[at + 1] & 3);
	}
	return 0;
}
