#include "broker.h"

#include "worker.h"

#include <etch/error.h>
#include <etch/etch.h>

#include <zephyr/logging/log.h>
#include <zephyr/settings/settings.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

#define SETTING "etch/v1/broker"

int etch_set_broker(const char *host, uint16_t port)
{
	struct etch_broker broker = {.port = port};
	size_t length = strlen(host);

	if (length == 0 || length >= sizeof(broker.host) || port == 0) {
		return -EINVAL;
	}
	memcpy(broker.host, host, length);
	RETURN_IF_ERROR(settings_save_one(SETTING, &broker, sizeof(port) + length + 1));
	etch_worker_reconnect();
	return 0;
}

int etch_broker_load(struct etch_broker *out)
{
	*out = (struct etch_broker){0};

	ssize_t size = settings_load_one(SETTING, out, sizeof(*out) - 1);

	if (size < 0 && size != -ENOENT) {
		return (int)size;
	}
	return size > 0 ? 0 : -EDESTADDRREQ;
}

static bool look_up(struct sockaddr *out, const char *host)
{
#if defined(CONFIG_DNS_RESOLVER) || defined(CONFIG_NET_SOCKETS_OFFLOAD)
	const struct zsock_addrinfo hints = {
		.ai_family = IS_ENABLED(CONFIG_NET_IPV4) ? AF_INET : AF_UNSPEC,
		.ai_socktype = SOCK_STREAM,
	};
	struct zsock_addrinfo *found;

	if (zsock_getaddrinfo(host, NULL, &hints, &found) == 0) {
		memcpy(out, found->ai_addr, MIN(found->ai_addrlen, sizeof(*out)));
		zsock_freeaddrinfo(found);
		return true;
	}
#endif
	LOG_WRN("Cannot resolve the broker's name");
	return false;
}

int etch_broker_resolve(struct sockaddr *out, const struct etch_broker *broker)
{
	if (!net_ipaddr_parse(broker->host, strlen(broker->host), out) &&
	    !look_up(out, broker->host)) {
		return -EHOSTUNREACH;
	}
	/* The port is at the same place in IPv4 and IPv6 addresses. */
	net_sin(out)->sin_port = htons(broker->port);
	return 0;
}
