#include "linux_port.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define BACKOFF_MIN_MS 100
#define BACKOFF_MAX_MS 5000

/* A bridge that takes nothing for this long is dead, and must not hold up recording. */
#define SEND_TIMEOUT_S 5

struct frame {
	uint8_t bytes[ETCH_MESSAGE_MAX + 64];
	size_t size;
};

static void collect(void *context, const uint8_t *bytes, size_t size)
{
	struct frame *frame = context;

	memcpy(&frame->bytes[frame->size], bytes, size);
	frame->size += size;
}

static void drop(struct bridge_link *link, struct etch_notary *notary)
{
	uint32_t doubled = link->backoff_ms == 0 ? BACKOFF_MIN_MS : 2 * link->backoff_ms;
	uint16_t random = 0;

	if (link->socket >= 0) {
		close(link->socket);
	}
	(void)linux_entropy.fill(linux_entropy.context, (uint8_t *)&random, sizeof(random));
	link->socket = -1;
	link->backoff_ms = doubled < BACKOFF_MAX_MS ? doubled : BACKOFF_MAX_MS;
	link->connect_at_ms = linux_clock.now_ms(linux_clock.context) + link->backoff_ms / 2 +
			      random % (link->backoff_ms / 2);
	etch_notary_set_link(notary, false);
}

static void dial(struct bridge_link *link, struct etch_notary *notary)
{
	struct sockaddr_in bridge = {.sin_family = AF_INET,
				     .sin_port = htons(link->port),
				     .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	struct timeval timeout = {.tv_sec = SEND_TIMEOUT_S};
	int on = 1;

	link->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (link->socket < 0 ||
	    setsockopt(link->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) != 0 ||
	    setsockopt(link->socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) != 0 ||
	    connect(link->socket, (struct sockaddr *)&bridge, sizeof(bridge)) != 0) {
		drop(link, notary);
		return;
	}
	memset(&link->reader, 0, sizeof(link->reader));
	etch_notary_set_link(notary, true);
}

uint64_t bridge_link_send(struct bridge_link *link, struct etch_notary *notary)
{
	const struct etch_identity *identity = etch_notary_identity(notary);
	uint8_t message[ETCH_MESSAGE_MAX];
	uint64_t wake_ms;
	size_t size;

	if (identity != NULL && link->socket < 0 &&
	    linux_clock.now_ms(linux_clock.context) >= link->connect_at_ms) {
		dial(link, notary);
	}
	while ((size = etch_notary_step(notary, message, &wake_ms)) > 0 && identity != NULL) {
		struct frame frame = {.size = 0};

		etch_frame_write(collect, &frame, identity->address, message, size);
		if (send(link->socket, frame.bytes, frame.size, MSG_NOSIGNAL) !=
		    (ssize_t)frame.size) {
			drop(link, notary);
		}
	}

	bool must_dial = link->socket < 0 && etch_notary_identity(notary) != NULL;

	return must_dial && link->connect_at_ms < wake_ms ? link->connect_at_ms : wake_ms;
}

void bridge_link_receive(struct bridge_link *link, struct etch_notary *notary)
{
	const struct etch_identity *identity = etch_notary_identity(notary);
	uint8_t bytes[4096];
	ssize_t size = recv(link->socket, bytes, sizeof(bytes), 0);

	if (size <= 0 || identity == NULL) {
		drop(link, notary);
		return;
	}
	link->backoff_ms = 0;
	for (ssize_t i = 0; i < size; i++) {
		struct etch_span message =
			etch_frame_read(&link->reader, identity->address, bytes[i]);

		if (message.size > 0) {
			etch_notary_receive(notary, message.bytes, message.size);
		}
	}
}
