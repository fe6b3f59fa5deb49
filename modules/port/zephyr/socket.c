#include "socket.h"

#include "credential.h"
#include "socket_tls.h"

#include <etch/error.h>

#include <stdlib.h>
#include <zephyr/zvfs/eventfd.h>

static int socket_fd;

int etch_socket_result(int result)
{
	/* Several offloaded drivers return the negative errno itself, and leave errno at 0. */
	if (result != -1) {
		return result;
	}
	return errno != 0 ? -abs(errno) : -EIO;
}

/* An offloaded stack may lack either option, and then has limits of its own. */
static void tune(void)
{
	const struct zsock_timeval timeout = {.tv_sec = CONFIG_ETCH_MQTT_TIMEOUT_S};
	const int on = 1;

	(void)zsock_setsockopt(socket_fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	(void)zsock_setsockopt(socket_fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
}

int etch_socket_open(const struct etch_broker *broker)
{
	const bool is_secure = IS_ENABLED(CONFIG_ETCH_TLS);
	struct sockaddr address = {0};

	RETURN_IF_ERROR(etch_broker_resolve(&address, broker));
	socket_fd = etch_socket_result(zsock_socket(address.sa_family, SOCK_STREAM,
						    is_secure ? IPPROTO_TLS_1_2 : IPPROTO_TCP));
	if (socket_fd < 0) {
		return socket_fd;
	}

	socklen_t size = address.sa_family == AF_INET ? sizeof(struct sockaddr_in)
						      : sizeof(struct sockaddr_in6);
	int error = is_secure ? etch_socket_prepare_tls(socket_fd, broker->host) : 0;

	if (error == 0) {
		error = etch_socket_result(zsock_connect(socket_fd, &address, size));
	}
	if (is_secure) {
		etch_credential_unload();
	}
	if (error < 0) {
		etch_socket_close();
		return error;
	}
	tune();
	return 0;
}

void etch_socket_close(void)
{
	(void)zsock_close(socket_fd);
}

int etch_socket_send(const uint8_t *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		int sent = etch_socket_result(
			(int)zsock_send(socket_fd, &bytes[done], size - done, 0));

		if (sent <= 0) {
			return sent < 0 ? sent : -EIO;
		}
		done += sent;
	}
	return 0;
}

int etch_socket_receive(uint8_t *out, size_t capacity)
{
	return etch_socket_result((int)zsock_recv(socket_fd, out, capacity, ZSOCK_MSG_DONTWAIT));
}

/* The first descriptor is the socket's. Gives -ETIMEDOUT if none is ready by @p end. */
static int poll_until(struct zsock_pollfd *fds, int count, k_timepoint_t end)
{
	int timeout_ms = (int)k_ticks_to_ms_ceil32(sys_timepoint_timeout(end).ticks);
	int ready = etch_socket_result(zsock_poll(fds, count, timeout_ms));

	if (ready <= 0) {
		return ready < 0 ? ready : -ETIMEDOUT;
	}
	/* What came before a hang-up is still to be read. */
	return fds[0].revents == 0 || (fds[0].revents & ZSOCK_POLLIN) != 0 ? 0 : -ECONNRESET;
}

int etch_socket_await(k_timepoint_t end)
{
	struct zsock_pollfd fd = {.fd = socket_fd, .events = ZSOCK_POLLIN};

	return poll_until(&fd, 1, end);
}

#ifdef CONFIG_ETCH_MQTT_EVENTFD

static int wake_fd;

int etch_socket_init(void)
{
	wake_fd = zvfs_eventfd(0, ZVFS_EFD_NONBLOCK);
	return wake_fd < 0 ? -errno : 0;
}

void etch_socket_wake(void)
{
	(void)zvfs_eventfd_write(wake_fd, 1);
}

int etch_socket_sleep(k_timepoint_t end)
{
	struct zsock_pollfd fds[] = {
		{.fd = socket_fd, .events = ZSOCK_POLLIN},
		{.fd = wake_fd, .events = ZSOCK_POLLIN},
	};
	int error = poll_until(fds, ARRAY_SIZE(fds), end);
	zvfs_eventfd_t wakes;

	(void)zvfs_eventfd_read(wake_fd, &wakes);
	return error == -ETIMEDOUT ? 0 : error;
}

#else

static atomic_t woken;

int etch_socket_init(void)
{
	return 0;
}

void etch_socket_wake(void)
{
	atomic_set(&woken, true);
}

/* Nothing can interrupt the driver's poll, so each one is short. */
int etch_socket_sleep(k_timepoint_t end)
{
	int error = -ETIMEDOUT;

	while (error == -ETIMEDOUT && !atomic_clear(&woken) && !sys_timepoint_expired(end)) {
		k_timepoint_t next = sys_timepoint_calc(K_MSEC(CONFIG_ETCH_MQTT_POLL_MS));

		error = etch_socket_await(sys_timepoint_cmp(next, end) < 0 ? next : end);
	}
	return error == -ETIMEDOUT ? 0 : error;
}

#endif
