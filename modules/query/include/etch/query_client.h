/*
 * Puts one query at a time to the relay, until a genuine answer comes. It keeps nothing in flash,
 * and has no I/O of its own. Zero it before its first use.
 */
#ifndef ETCH_QUERY_CLIENT_H
#define ETCH_QUERY_CLIENT_H

#include <etch/identity.h>
#include <etch/protocol.h>
#include <etch/query.h>
#include <etch/services.h>

#define ETCH_QUERY_CHALLENGE_SIZE 16

struct etch_query_client {
	struct etch_query *query; /**< NULL when none is under way. The rest is private. */
	uint8_t challenge[ETCH_QUERY_CHALLENGE_SIZE];
	bool is_sent;
	uint8_t sent_hash[32];
	uint32_t backoff_ms;
	uint64_t send_at_ms;
};

/**
 * The client uses @p query, and all that it points to, until it has ended.
 *
 * @retval -EBUSY    Another query is under way.
 * @retval -EMSGSIZE Its data is over ETCH_QUERY_DATA_MAX.
 * @retval -EINVAL   It has data and no contract, or a capacity and no buffer.
 */
int etch_query_client_start(struct etch_query_client *client, struct etch_query *query,
			    const struct etch_entropy *entropy);

/** Ends the query that is under way with @p error, so that no later answer counts. */
void etch_query_client_end(struct etch_query_client *client, int error);

/** Has the next step send the query again. Call it when the link comes up. */
void etch_query_client_resend(struct etch_query_client *client);

/**
 * Call it while the link is up. It repeats the query after @p reply_ms, and then less and less
 * often. Returns the size of a message to send, or 0. It may bring @p wake_ms forward.
 */
size_t etch_query_client_step(struct etch_query_client *client, uint8_t message[ETCH_MESSAGE_MAX],
			      uint64_t *wake_ms, const struct etch_identity *identity,
			      uint64_t now_ms, uint32_t reply_ms);

/** Ignores all but the relay's answer to the query that is under way. */
void etch_query_client_receive(struct etch_query_client *client, struct etch_span message,
			       const struct etch_identity *identity);

#endif
