/* Where the MQTT broker is. */
#ifndef ETCH_PORT_BROKER_H
#define ETCH_PORT_BROKER_H

#include <zephyr/net/socket.h>

/* Stored as it stands, up to the host's NUL. */
struct etch_broker {
	uint16_t port;
	char host[128];
};

/** @retval -EDESTADDRREQ None is set. */
int etch_broker_load(struct etch_broker *out);

/** @retval -EHOSTUNREACH The name does not resolve. */
int etch_broker_resolve(struct sockaddr *out, const struct etch_broker *broker);

#endif
