/*
 * Signs messages and checks replies, for a link that does not say who is at its ends. The relay's
 * challenge keeps old messages from passing as new, and the device's session id old replies.
 */
#ifndef ETCH_ENVELOPE_H
#define ETCH_ENVELOPE_H

#include <etch/account.h>

#define ETCH_SESSION_ID_SIZE 8
#define ETCH_CHALLENGE_SIZE  8

/** Where the message starts: after the kind, the session id and the sequence number. */
#define ETCH_ENVELOPE_HEADER_SIZE (1 + ETCH_SESSION_ID_SIZE + 4)

struct etch_envelope_session {
	bool is_open;
	uint8_t challenge[ETCH_CHALLENGE_SIZE];
	uint8_t id[ETCH_SESSION_ID_SIZE];
	uint32_t sent;     /* The sequence number of the last message. */
	uint32_t answered; /* That of the last one whose reply was taken. */
};

/**
 * Signs the message of @p size bytes at ETCH_ENVELOPE_HEADER_SIZE in @p packet. With no session,
 * it writes a request for a challenge instead. Returns the packet's size, or 0 if the signer fails.
 */
size_t etch_envelope_wrap(struct etch_envelope_session *session, struct etch_account *account,
			  uint8_t *packet, size_t size);

/** Returns whether @p packet is a new challenge for this session, which another then replaces. */
bool etch_envelope_take_challenge(struct etch_envelope_session *session,
				  const struct etch_account *account, struct etch_span packet);

/**
 * Returns the messages in a reply that is not stale, or none. @p is_genuine says whether the
 * policy's relay signed them.
 */
struct etch_span etch_envelope_unwrap(struct etch_envelope_session *session,
				      const struct etch_account *account, struct etch_span packet,
				      bool *is_genuine);

#endif
