#include "internal.h"
#include "packet.h"

#include <etch/envelope.h>
#include <etch/link_profile.h>
#include <etch/sha256.h>

#define SEQUENCE_SIZE     4
#define SIGNATURE_SIZE    65
#define REPLY_HEADER_SIZE (1 + SEQUENCE_SIZE)

_Static_assert(ETCH_PACKET_MAX == ETCH_ENVELOPE_HEADER_SIZE + ETCH_MESSAGE_MAX + SIGNATURE_SIZE,
	       "The longest packet is the longest message in its envelope");

/* @p numbered is the sequence number and what follows it. */
static void hash_contents(uint8_t out[32], const struct etch_envelope_session *session,
			  const uint8_t *numbered, size_t size)
{
	struct etch_sha256 hash;

	etch_sha256_init(&hash);
	etch_sha256_update(&hash, session->challenge, sizeof(session->challenge));
	etch_sha256_update(&hash, session->id, sizeof(session->id));
	etch_sha256_update(&hash, numbered, SEQUENCE_SIZE + size);
	etch_sha256_final(&hash, out);
}

size_t etch_envelope_wrap(struct etch_envelope_session *session, struct etch_account *account,
			  uint8_t *packet, size_t size)
{
	const struct etch_signer *signer = account->config.signer;
	uint8_t *numbered = &packet[1 + ETCH_SESSION_ID_SIZE];
	uint8_t *end = &packet[ETCH_ENVELOPE_HEADER_SIZE + size];
	struct etch_signature signature;
	uint8_t hash[32];

	memcpy(&packet[1], session->id, ETCH_SESSION_ID_SIZE);
	if (!session->is_open || session->sent == UINT32_MAX) {
		packet[0] = PACKET_CHALLENGE;
		return 1 + ETCH_SESSION_ID_SIZE;
	}
	packet[0] = PACKET_ENVELOPE;
	put_number(numbered, SEQUENCE_SIZE, ++session->sent);
	hash_contents(hash, session, numbered, size);

	int error = signer->ops->sign_uplink(signer->context, &signature, hash);

	if (error != 0) {
		etch_account_set_error(account, error);
		return 0;
	}
	etch_signature_pack(end, &signature);
	end[64] = signature.recovery;
	return ETCH_ENVELOPE_HEADER_SIZE + size + SIGNATURE_SIZE;
}

bool etch_envelope_take_challenge(struct etch_envelope_session *session,
				  const struct etch_account *account, struct etch_span packet)
{
	const struct etch_entropy *entropy = account->config.entropy;
	struct etch_envelope_session fresh = {.is_open = true};

	if (packet.size != 1 + ETCH_SESSION_ID_SIZE + ETCH_CHALLENGE_SIZE ||
	    packet.bytes[0] != PACKET_CHALLENGE ||
	    memcmp(&packet.bytes[1], session->id, ETCH_SESSION_ID_SIZE) != 0) {
		return false;
	}
	memcpy(fresh.challenge, &packet.bytes[1 + ETCH_SESSION_ID_SIZE], ETCH_CHALLENGE_SIZE);

	/* The same one again means that a signature was bad. Starting over would only loop. */
	if (memcmp(fresh.challenge, session->challenge, ETCH_CHALLENGE_SIZE) == 0 ||
	    entropy->fill(entropy->context, fresh.id, sizeof(fresh.id)) != 0) {
		return false;
	}
	*session = fresh;
	return true;
}

struct etch_span etch_envelope_unwrap(struct etch_envelope_session *session,
				      const struct etch_account *account, struct etch_span packet,
				      bool *is_genuine)
{
	uint8_t hash[32];
	uint8_t digest[32];

	*is_genuine = false;
	if (packet.size <= REPLY_HEADER_SIZE + SIGNATURE_SIZE || packet.size > ETCH_PACKET_MAX ||
	    packet.bytes[0] != PACKET_ENVELOPE) {
		return (struct etch_span){0};
	}

	uint32_t sequence = get_number(&packet.bytes[1], SEQUENCE_SIZE);
	struct etch_span messages = {&packet.bytes[REPLY_HEADER_SIZE],
				     packet.size - REPLY_HEADER_SIZE - SIGNATURE_SIZE};

	if (sequence <= session->answered || sequence > session->sent) {
		return (struct etch_span){0};
	}
	hash_contents(hash, session, &packet.bytes[1], messages.size);
	etch_address_notice_digest(digest, "Etch reply v1\n", account->identity.address, hash,
				   sizeof(hash));
	*is_genuine = etch_address_signed(account->identity.terms.relay, digest,
					  &messages.bytes[messages.size]);
	if (*is_genuine) {
		session->answered = sequence;
	}
	return messages;
}
