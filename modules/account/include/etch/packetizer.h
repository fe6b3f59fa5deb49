/* Fits messages to any link: splits them if its packets are small, and signs them if need be. */
#ifndef ETCH_PACKETIZER_H
#define ETCH_PACKETIZER_H

#include <etch/envelope.h>
#include <etch/fragments.h>

/** Whatever makes and takes the messages. These act as etch_notary_step() and _receive() do. */
struct etch_endpoint {
	size_t (*step)(void *context, uint8_t message[ETCH_MESSAGE_MAX], uint64_t *wake_ms);
	void (*receive)(void *context, const uint8_t *message, size_t size);
	void *context;
};

/** Its members are private. */
struct etch_packetizer {
	struct etch_account *account;
	struct etch_endpoint endpoint;
	struct etch_link_profile profile;
	struct etch_envelope_session session;
	uint64_t started_ms; /* When the message in hand was made. */
	uint64_t replied_ms; /* When its reply began to arrive. */
	struct etch_fragments fragments;
};

/** @p account is open, and is the endpoint's. Returns 0, or the entropy source's error. */
int etch_packetizer_open(struct etch_packetizer *packetizer, struct etch_account *account,
			 const struct etch_endpoint *endpoint);

/** Call it whenever the account's link is set. @p profile is valid, or NULL for down. */
void etch_packetizer_set_link(struct etch_packetizer *packetizer,
			      const struct etch_link_profile *profile);

/** As the endpoint's step. @p packet holds the profile's packet size, or ETCH_PACKET_MAX. */
size_t etch_packetizer_step(struct etch_packetizer *packetizer, uint8_t *packet, uint64_t *wake_ms);

void etch_packetizer_receive(struct etch_packetizer *packetizer, const uint8_t *packet,
			     size_t size);

/** Whether a message or its reply is part of the way across. */
bool etch_packetizer_is_busy(const struct etch_packetizer *packetizer);

#endif
