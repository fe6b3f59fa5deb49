/*
 * Carries one message over a link of small packets, and fetches the relay's one reply to it. Only
 * what was lost goes again. docs/reviewers/protocol.md has the formats.
 */
#ifndef ETCH_FRAGMENTS_H
#define ETCH_FRAGMENTS_H

#include <etch/link_profile.h>
#include <etch/rlp.h>

/* The link's packet size and a CRC follow the message. */
#define ETCH_FRAGMENTS_TRAILER_SIZE 6

enum etch_fragments_phase {
	ETCH_FRAGMENTS_IDLE,
	ETCH_FRAGMENTS_SENDING,
	ETCH_FRAGMENTS_FETCHING,
};

struct etch_fragments {
	enum etch_fragments_phase phase;
	uint16_t id;
	uint16_t size;     /* Of what the buffer holds. A reply's is 0 until its last fragment. */
	uint32_t held;     /* A bit for each fragment that its receiver is known to have. */
	uint32_t unsent;   /* Those that go without waiting. */
	bool must_ask;     /* For the rest of the reply, without waiting. */
	uint8_t silences;  /* Time-outs since the relay was last heard. */
	uint64_t retry_ms; /* 0 until the link has taken the packet that asks. */
	/* The message, and then the reply: its first fragment shows that the message arrived. */
	uint8_t buffer[ETCH_PACKET_MAX + ETCH_FRAGMENTS_TRAILER_SIZE];
};

/** Starts to send the first @p size bytes of the buffer. */
void etch_fragments_start(struct etch_fragments *fragments, const struct etch_link_profile *profile,
			  size_t size);

/** Returns the size of a packet to send. Or 0: then sets @p wake_ms, unless it has become idle. */
size_t etch_fragments_next(struct etch_fragments *fragments,
			   const struct etch_link_profile *profile, uint8_t *packet,
			   uint64_t now_ms, uint64_t *wake_ms);

/** Returns the reply, in the buffer, if @p packet completes it. Ignores a bad packet. */
struct etch_span etch_fragments_receive(struct etch_fragments *fragments,
					const struct etch_link_profile *profile,
					struct etch_span packet);

#endif
