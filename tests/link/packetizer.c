/* The device's side of fragments and envelopes. tests/faults runs it against the real relay. */
#include "etch_test.h"
#include "rig.h"

#include <etch/crc32.h>
#include <etch/sha256.h>

TEST_SUITE(packetizer);

#define MINUTE_MS 60000
#define ASKS      0x20
#define IS_LAST   0x40

/* `refused`, which raises an event, and a `policy` that nobody signed. */
#define REFUSED "c413800180"
#define POLICY  "c3158080"

static struct etch_packetizer packetizer;
static uint8_t packet[ETCH_PACKET_MAX];
static uint64_t wake_ms;
static size_t taken;

static size_t next(void)
{
	return etch_packetizer_step(&packetizer, packet, &wake_ms);
}

static size_t make_long_message(void *context, uint8_t message[ETCH_MESSAGE_MAX], uint64_t *wake)
{
	(void)context;
	*wake = ETCH_NEVER;
	memset(message, 0xf9, 900);
	return 900;
}

static void count_message(void *context, const uint8_t *message, size_t size)
{
	(void)context;
	(void)message;
	taken += size > 0;
}

static void start(struct etch_link_profile profile)
{
	rig_start();
	rig_open_packetizer(&packetizer, &profile);
}

static void start_without_notary(struct etch_link_profile profile)
{
	start(profile);
	packetizer.endpoint = (struct etch_endpoint){make_long_message, count_message, NULL};
	taken = 0;
}

/* A bit for each fragment that goes before the device waits. The last of them must ask. */
static uint32_t burst(void)
{
	uint32_t sent = 0;

	for (packet[0] = 0; !(packet[0] & ASKS) && next() > 0;) {
		sent |= 1U << (packet[0] & 0x1f);
	}
	CHECK_EQUAL(next(), 0);
	return sent;
}

static void give(uint8_t first, const uint8_t *data, size_t size)
{
	uint16_t id = packetizer.fragments.id;
	uint8_t bytes[ETCH_PACKET_MIN] = {first, (uint8_t)(id >> 8), (uint8_t)id};

	memcpy(&bytes[3], data, size);
	etch_packetizer_receive(&packetizer, bytes, 3 + size);
}

static void put_u32(uint8_t *out, uint32_t value)
{
	for (int i = 0; i < 4; i++) {
		out[i] = (uint8_t)(value >> (24 - 8 * i));
	}
}

static void give_status(uint32_t held)
{
	uint8_t bits[4];

	put_u32(bits, held);
	give(0x80, bits, sizeof(bits));
}

TEST(packetizer, only_what_was_lost_goes_again)
{
	const uint32_t all = (1U << 19) - 1;

	start_without_notary(
		(struct etch_link_profile){.packet_size = 51, .is_authenticated = true});
	CHECK_EQUAL(burst(), all);
	give_status(all & ~0x105U);
	CHECK_EQUAL(burst(), 0x105);
	give_status(all & ~0x105U);
	CHECK_EQUAL(burst(), 0);
	rig.signer.clock.now_ms = wake_ms;
	CHECK_EQUAL(burst(), 0x1);

	/* The relay has lost what it had. */
	give_status(0x1);
	CHECK_EQUAL(burst(), all - 1);
}

TEST(packetizer, a_silent_link_gets_single_packets_ever_more_seldom)
{
	uint64_t waited_ms = 0;

	start_without_notary((struct etch_link_profile){
		.packet_size = 51, .reply_ms = MINUTE_MS, .is_authenticated = true});
	burst();
	for (int i = 0; i < 300; i++) {
		CHECK(wake_ms - rig.signer.clock.now_ms >= waited_ms);
		waited_ms = wake_ms - rig.signer.clock.now_ms;
		rig.signer.clock.now_ms = wake_ms;
		CHECK_EQUAL(burst(), 1);
	}
	CHECK_EQUAL(waited_ms, 32 * MINUTE_MS);
}

TEST(packetizer, a_poll_waits_for_a_slow_reply)
{
	start((struct etch_link_profile){
		.packet_size = 1024, .reply_ms = 10 * MINUTE_MS, .is_authenticated = true});
	CHECK(next() > 0);
	CHECK_EQUAL(next(), 0);
	CHECK(wake_ms - rig.signer.clock.now_ms >= 10 * MINUTE_MS);
}

TEST(packetizer, the_time_is_dated_from_the_first_fragment_of_its_reply)
{
	const uint64_t unix_ms = 1800000000000;
	uint8_t reply[96];
	uint8_t leaf[ETCH_LEAF_MAX];
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(reply, sizeof(reply));
	uint64_t index;
	uint64_t time_ms = 0;

	start((struct etch_link_profile){.packet_size = 51, .is_authenticated = true});
	burst();
	etch_rlp_put_u64(&writer, ETCH_MESSAGE_CLOCK);
	etch_rlp_put_u64(&writer, rig.notary.account.tag);
	etch_rlp_put_u64(&writer, unix_ms);
	etch_rlp_put_u64(&writer, 7);
	etch_rlp_put_bytes(&writer, rig_relay_key, 32);
	etch_rlp_end_list(&writer, 0);
	put_u32(&reply[writer.size], etch_crc32(0, reply, writer.size));
	give(0, reply, 48);
	rig.signer.clock.now_ms += 20 * MINUTE_MS;
	give(IS_LAST | 1, &reply[48], writer.size + 4 - 48);

	/* Nor was the wait for the link a reason to poll again. */
	CHECK_EQUAL(next(), 0);
	CHECK_OK(etch_notary_record(&rig.notary, &index, "x", 1));
	CHECK(etch_log_read(&rig.notary.log, &(struct etch_log_cursor){0}, leaf, sizeof(leaf),
			    index) > 0);
	for (int i = 1; i < ETCH_LEAF_HEADER_SIZE; i++) {
		time_ms = time_ms << 8 | leaf[i];
	}
	CHECK_EQUAL(time_ms, unix_ms + 20 * MINUTE_MS);
}

/* What a reply's signature covers ahead of its sequence number. */
static uint8_t binding[ETCH_CHALLENGE_SIZE + ETCH_SESSION_ID_SIZE];

/* Answers the packet that was last sent with a challenge, and lets the device sign three more. */
static void open_session(uint8_t challenge)
{
	packet[0] = 0x82;
	memset(&packet[9], challenge, ETCH_CHALLENGE_SIZE);
	memset(binding, challenge, ETCH_CHALLENGE_SIZE);
	etch_packetizer_receive(&packetizer, packet, 17);
	for (int i = 0; i < 3; i++) {
		CHECK_EQUAL(next(), 900 + 78);
	}
	memcpy(&binding[ETCH_CHALLENGE_SIZE], &packet[1], ETCH_SESSION_ID_SIZE);
}

/* Returns how many of the messages the device took. */
static size_t reply(const uint8_t key[32], uint32_t sequence, const char *messages)
{
	uint8_t bytes[100] = {0x81};
	size_t size = 5 + test_unhex(&bytes[5], messages);
	struct etch_sha256 hasher;
	uint8_t hash[32];

	put_u32(&bytes[1], sequence);
	etch_sha256_init(&hasher);
	etch_sha256_update(&hasher, binding, sizeof(binding));
	etch_sha256_update(&hasher, &bytes[1], size - 1);
	etch_sha256_final(&hasher, hash);
	test_sign_notice(&bytes[size], key, "Etch reply v1\n",
			 etch_notary_identity(&rig.notary)->address, hash, sizeof(hash));
	taken = 0;
	etch_packetizer_receive(&packetizer, bytes, size + 65);
	return taken;
}

TEST(packetizer, a_carrier_can_neither_forge_nor_repeat_a_reply)
{
	uint8_t plain[8];
	uint8_t old_binding[sizeof(binding)];

	start_without_notary((struct etch_link_profile){.packet_size = ETCH_PACKET_MAX});
	CHECK_EQUAL(next(), 9);
	open_session(1);
	etch_packetizer_receive(&packetizer, plain, test_unhex(plain, REFUSED));
	CHECK_EQUAL(taken, 0);
	CHECK_EQUAL(reply(rig_owner_key, 2, REFUSED), 0);
	CHECK_EQUAL(reply(rig_owner_key, 2, REFUSED POLICY REFUSED), 1);
	CHECK_EQUAL(reply(rig_relay_key, 4, REFUSED), 0);
	CHECK_EQUAL(reply(rig_relay_key, 2, REFUSED REFUSED), 2);
	CHECK_EQUAL(reply(rig_relay_key, 2, REFUSED), 0);
	CHECK_EQUAL(reply(rig_relay_key, 1, REFUSED), 0);

	/* Not even by bringing the old challenge back. */
	memcpy(old_binding, binding, sizeof(binding));
	open_session(2);
	open_session(1);
	CHECK_EQUAL(reply(rig_relay_key, 1, REFUSED), 1);
	memcpy(binding, old_binding, sizeof(binding));
	CHECK_EQUAL(reply(rig_relay_key, 2, REFUSED), 0);
}
