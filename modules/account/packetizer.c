#include "internal.h"
#include "packet.h"

#include <etch/packetizer.h>

int etch_packetizer_open(struct etch_packetizer *packetizer, struct etch_account *account,
			 const struct etch_endpoint *endpoint)
{
	const struct etch_entropy *entropy = account->config.entropy;

	memset(packetizer, 0, sizeof(*packetizer));
	packetizer->account = account;
	packetizer->endpoint = *endpoint;

	/* The relay remembers the ids of an earlier boot's last messages. */
	return entropy->fill(entropy->context, (uint8_t *)&packetizer->fragments.id,
			     sizeof(packetizer->fragments.id));
}

void etch_packetizer_set_link(struct etch_packetizer *packetizer,
			      const struct etch_link_profile *profile)
{
	packetizer->fragments.phase = ETCH_FRAGMENTS_IDLE;
	packetizer->profile = profile != NULL ? *profile : (struct etch_link_profile){0};
	if (packetizer->profile.packet_size > ETCH_PACKET_MAX) {
		packetizer->profile.packet_size = ETCH_PACKET_MAX;
	}
	packetizer->account->reply_ms = packetizer->profile.reply_ms;
}

bool etch_packetizer_is_busy(const struct etch_packetizer *packetizer)
{
	return packetizer->fragments.phase != ETCH_FRAGMENTS_IDLE;
}

/* Several messages answer a poll. Only with fragments do they come as one, and only when asked. */
static bool splits(const struct etch_link_profile *profile)
{
	return profile->packet_size <
		       (profile->is_authenticated ? ETCH_MESSAGE_MAX : ETCH_PACKET_MAX) ||
	       profile->replies_follow_uplinks;
}

static size_t next_whole(struct etch_packetizer *packetizer, uint8_t *out, uint64_t *wake_ms)
{
	const struct etch_endpoint *endpoint = &packetizer->endpoint;

	if (packetizer->profile.is_authenticated) {
		return endpoint->step(endpoint->context, out, wake_ms);
	}

	size_t size = endpoint->step(endpoint->context, &out[ETCH_ENVELOPE_HEADER_SIZE], wake_ms);

	if (size == 0) {
		return 0;
	}
	*wake_ms = 0;
	return etch_envelope_wrap(&packetizer->session, packetizer->account, out, size);
}

/* The time that the link took is no reason to poll: the wait for an answer starts afterwards. */
static void end_exchange(struct etch_packetizer *packetizer)
{
	struct etch_account *account = packetizer->account;

	account->session.poll_at_ms += etch_account_now(account) - packetizer->started_ms;
}

size_t etch_packetizer_step(struct etch_packetizer *packetizer, uint8_t *packet, uint64_t *wake_ms)
{
	const struct etch_link_profile *profile = &packetizer->profile;
	struct etch_fragments *fragments = &packetizer->fragments;

	if (!splits(profile)) {
		return next_whole(packetizer, packet, wake_ms);
	}
	if (!etch_packetizer_is_busy(packetizer)) {
		size_t size = next_whole(packetizer, fragments->buffer, wake_ms);

		if (size == 0 || profile->packet_size == 0) {
			return 0;
		}
		packetizer->started_ms = etch_account_now(packetizer->account);
		etch_fragments_start(fragments, profile, size);
	}
	*wake_ms = 0;

	size_t size = etch_fragments_next(fragments, profile, packet,
					  etch_account_now(packetizer->account), wake_ms);

	if (!etch_packetizer_is_busy(packetizer)) {
		end_exchange(packetizer);
	}
	return size;
}

static bool is_policy(const uint8_t *message, size_t size)
{
	bool failed = false;
	struct etch_rlp_reader reader = ETCH_RLP_READER(message, size, &failed);
	struct etch_rlp_reader items = etch_rlp_get_list(&reader);

	return etch_rlp_get_u32(&items) == ETCH_MESSAGE_POLICY;
}

/* The owner signs a policy, and it may be what names the key that the relay now has. */
static void deliver(const struct etch_endpoint *endpoint, struct etch_span messages,
		    bool is_genuine)
{
	bool failed = false;

	for (struct etch_rlp_reader reader = {messages, &failed}; etch_rlp_more(&reader);) {
		struct etch_span before = reader.rest;

		(void)etch_rlp_get_list(&reader);

		size_t size = before.size - reader.rest.size;

		if (!failed && (is_genuine || is_policy(before.bytes, size))) {
			endpoint->receive(endpoint->context, before.bytes, size);
		}
	}
}

static void take_reply(struct etch_packetizer *packetizer, struct etch_span reply)
{
	bool is_genuine = packetizer->profile.is_authenticated;

	if (is_genuine) {
		deliver(&packetizer->endpoint, reply, true);
	} else if (etch_envelope_take_challenge(&packetizer->session, packetizer->account, reply)) {
		/* The relay has taken nothing since the last session ended. */
		etch_account_set_link(packetizer->account, true);
	} else {
		reply = etch_envelope_unwrap(&packetizer->session, packetizer->account, reply,
					     &is_genuine);
		deliver(&packetizer->endpoint, reply, is_genuine);
	}
}

static void take_fragment(struct etch_packetizer *packetizer, struct etch_span packet)
{
	struct etch_account *account = packetizer->account;
	uint64_t now = etch_account_now(account);

	if (packetizer->fragments.phase == ETCH_FRAGMENTS_SENDING) {
		packetizer->replied_ms = now;
	}

	struct etch_span reply =
		etch_fragments_receive(&packetizer->fragments, &packetizer->profile, packet);

	if (!etch_packetizer_is_busy(packetizer)) {
		end_exchange(packetizer);
		/* A carrier could fake an early start, and so put the device's time ahead. */
		if (packetizer->profile.is_authenticated) {
			account->reply_age_ms = (uint32_t)(now - packetizer->replied_ms);
		}
		take_reply(packetizer, reply);
		account->reply_age_ms = 0;
	}
}

void etch_packetizer_receive(struct etch_packetizer *packetizer, const uint8_t *packet, size_t size)
{
	if (size == 0 || size > ETCH_PACKET_MAX || packetizer->profile.packet_size == 0) {
		return;
	}
	if (packet[0] > PACKET_STATUS) {
		take_reply(packetizer, (struct etch_span){packet, size});
	} else if (etch_packetizer_is_busy(packetizer)) {
		take_fragment(packetizer, (struct etch_span){packet, size});
	}
}
