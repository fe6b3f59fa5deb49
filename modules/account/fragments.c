#include "packet.h"

#include <etch/crc32.h>
#include <etch/fragments.h>

#include <string.h>

#define HEADER_SIZE 3
#define STATUS_SIZE 7
#define CRC_SIZE    4

/* In a fragment's first byte. */
#define IS_LAST    0x40
#define ASKS       0x20
#define INDEX_MASK 0x1f

/* Beside the packet size, in the trailer. */
#define FOLLOWS_UPLINKS 0x8000

#define REPLY_MS_DEFAULT 3000
/* The wait doubles with every second silence, as single losses are common. */
#define SILENCES_MAX     10

static size_t fragment_size(const struct etch_link_profile *profile)
{
	return profile->packet_size - HEADER_SIZE;
}

static uint32_t all_bits(const struct etch_fragments *fragments,
			 const struct etch_link_profile *profile)
{
	return (2U << ((fragments->size - 1U) / fragment_size(profile))) - 1;
}

void etch_fragments_start(struct etch_fragments *fragments, const struct etch_link_profile *profile,
			  size_t size)
{
	uint8_t *trailer = &fragments->buffer[size];

	put_number(trailer, 2,
		   profile->packet_size | (profile->replies_follow_uplinks ? FOLLOWS_UPLINKS : 0));
	put_number(&trailer[2], CRC_SIZE, etch_crc32(0, fragments->buffer, size + 2));
	fragments->phase = ETCH_FRAGMENTS_SENDING;
	fragments->id++;
	fragments->size = (uint16_t)(size + ETCH_FRAGMENTS_TRAILER_SIZE);
	fragments->held = 0;
	fragments->unsent = all_bits(fragments, profile);
	fragments->must_ask = false;
	fragments->silences = 0;
}

static size_t put_fragment(struct etch_fragments *fragments,
			   const struct etch_link_profile *profile, uint8_t *packet)
{
	uint8_t index = (uint8_t)__builtin_ctz(fragments->unsent);
	size_t offset = index * fragment_size(profile);
	bool is_last = fragments->size - offset <= fragment_size(profile);
	size_t size = is_last ? fragments->size - offset : fragment_size(profile);

	fragments->unsent &= fragments->unsent - 1;
	packet[0] = index | (is_last ? IS_LAST : 0) | (fragments->unsent == 0 ? ASKS : 0);
	put_number(&packet[1], 2, fragments->id);
	memcpy(&packet[HEADER_SIZE], &fragments->buffer[offset], size);
	return HEADER_SIZE + size;
}

static size_t put_status(struct etch_fragments *fragments, uint8_t *packet)
{
	fragments->must_ask = false;
	packet[0] = PACKET_STATUS;
	put_number(&packet[1], 2, fragments->id);
	put_number(&packet[HEADER_SIZE], 4, fragments->held);
	return STATUS_SIZE;
}

/* Never none: the relay may hold fragments of an earlier boot's message with the same id. */
static uint32_t missing(const struct etch_fragments *fragments,
			const struct etch_link_profile *profile)
{
	uint32_t all = all_bits(fragments, profile);

	return (all & ~fragments->held) != 0 ? all & ~fragments->held : all;
}

/* One packet at a time goes into a silent link. A reply that takes so long is stale anyway. */
static void on_silence(struct etch_fragments *fragments, const struct etch_link_profile *profile)
{
	if (fragments->phase == ETCH_FRAGMENTS_SENDING) {
		fragments->unsent = 1U << __builtin_ctz(missing(fragments, profile));
	} else if (fragments->silences < SILENCES_MAX) {
		fragments->must_ask = true;
	} else {
		fragments->phase = ETCH_FRAGMENTS_IDLE;
	}
	fragments->silences += fragments->silences < SILENCES_MAX;
}

size_t etch_fragments_next(struct etch_fragments *fragments,
			   const struct etch_link_profile *profile, uint8_t *packet,
			   uint64_t now_ms, uint64_t *wake_ms)
{
	if (fragments->unsent == 0 && !fragments->must_ask) {
		uint64_t reply_ms = profile->reply_ms != 0 ? profile->reply_ms : REPLY_MS_DEFAULT;

		/* From now and not from the packet, since a radio may block for its duty cycle. */
		if (fragments->retry_ms == 0) {
			fragments->retry_ms = now_ms + reply_ms * (1U << (fragments->silences / 2));
		}
		if (now_ms < fragments->retry_ms) {
			*wake_ms = fragments->retry_ms;
			return 0;
		}
		on_silence(fragments, profile);
	}
	fragments->retry_ms = 0;
	if (fragments->unsent != 0) {
		return put_fragment(fragments, profile, packet);
	}
	return fragments->must_ask ? put_status(fragments, packet) : 0;
}

/* A repeat starts nothing, or each repeated packet would double the traffic from then on. */
static void on_status(struct etch_fragments *fragments, const struct etch_link_profile *profile,
		      uint32_t held)
{
	if (held == fragments->held) {
		return;
	}
	fragments->held = held;
	fragments->silences = 0;
	fragments->unsent &= ~held;
	if (fragments->unsent == 0) {
		fragments->unsent = missing(fragments, profile);
	}
}

static struct etch_span finish(struct etch_fragments *fragments)
{
	fragments->phase = ETCH_FRAGMENTS_IDLE;
	if (fragments->size <= CRC_SIZE) {
		return (struct etch_span){0};
	}

	size_t size = fragments->size - CRC_SIZE;
	bool is_intact = get_number(&fragments->buffer[size], CRC_SIZE) ==
			 etch_crc32(0, fragments->buffer, size);

	return (struct etch_span){fragments->buffer, is_intact ? size : 0};
}

static struct etch_span on_fragment(struct etch_fragments *fragments,
				    const struct etch_link_profile *profile, uint8_t flags,
				    struct etch_span data)
{
	uint32_t bit = 1U << (flags & INDEX_MASK);
	size_t offset = (flags & INDEX_MASK) * fragment_size(profile);
	bool fits = (flags & IS_LAST) ? data.size <= fragment_size(profile)
				      : data.size == fragment_size(profile);

	if (fragments->phase == ETCH_FRAGMENTS_SENDING) {
		fragments->phase = ETCH_FRAGMENTS_FETCHING;
		fragments->size = 0;
		fragments->held = 0;
		fragments->unsent = 0;
	}
	if (!fits || offset + data.size > sizeof(fragments->buffer) || (fragments->held & bit)) {
		return (struct etch_span){0};
	}
	memcpy(&fragments->buffer[offset], data.bytes, data.size);
	fragments->held |= bit;
	fragments->must_ask |= (flags & ASKS) != 0;
	fragments->silences = 0;
	fragments->retry_ms = 0;
	if (flags & IS_LAST) {
		fragments->size = (uint16_t)(offset + data.size);
	}

	bool is_whole = fragments->size > 0 && fragments->held == all_bits(fragments, profile);

	return is_whole ? finish(fragments) : (struct etch_span){0};
}

struct etch_span etch_fragments_receive(struct etch_fragments *fragments,
					const struct etch_link_profile *profile,
					struct etch_span packet)
{
	if (fragments->phase == ETCH_FRAGMENTS_IDLE || packet.size <= HEADER_SIZE ||
	    get_number(&packet.bytes[1], 2) != fragments->id) {
		return (struct etch_span){0};
	}

	struct etch_span data = {&packet.bytes[HEADER_SIZE], packet.size - HEADER_SIZE};

	if (packet.bytes[0] < PACKET_STATUS) {
		return on_fragment(fragments, profile, packet.bytes[0], data);
	}
	if (packet.bytes[0] == PACKET_STATUS && packet.size == STATUS_SIZE &&
	    fragments->phase == ETCH_FRAGMENTS_SENDING) {
		on_status(fragments, profile, get_number(data.bytes, 4));
	}
	return (struct etch_span){0};
}
