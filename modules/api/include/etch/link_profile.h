/* What Etch must know of a link. docs/firmware/links.md has values for common ones. */
#ifndef ETCH_LINK_PROFILE_H
#define ETCH_LINK_PROFILE_H

#include <stdbool.h>
#include <stdint.h>

/** The least that a link must carry in one packet: LoRaWAN's slowest rate in Europe. */
#define ETCH_PACKET_MIN 51

/** No packet is longer, in either direction. */
#define ETCH_PACKET_MAX 1102

#define ETCH_REPLY_MS_MAX (24 * 3600 * 1000)

struct etch_link_profile {
	/** The most bytes that the link carries at once, each way. Etch splits what is longer. */
	uint16_t packet_size;
	/** How long to wait for the relay's reply before asking again. 0 means three seconds. */
	uint32_t reply_ms;
	/** The device hears at most one packet after each that it sends, as in LoRaWAN class A. */
	bool replies_follow_uplinks;
	/**
	 * The link itself proves each end to the other, as mutual TLS with the relay's broker does.
	 * If not, the device and the relay sign all that they send.
	 */
	bool is_authenticated;
};

#endif
