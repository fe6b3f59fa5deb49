#include "radio.h"

#include <etch/shell.h>

#include <zephyr/net/socket.h>
#include <zephyr/zvfs/eventfd.h>

static K_SEM_DEFINE(gateway_is_set, 0, 1);
static struct sockaddr gateway;
static int socket_fd;
static int wake_fd = -1;

static int set_gateway(const struct shell *shell, size_t argc, char **argv)
{
	if (argc != 2 || !net_ipaddr_parse(argv[1], strlen(argv[1]), &gateway)) {
		return etch_shell_answer(shell, -EINVAL, "usage: gateway <IPv4 address>:<port>");
	}
	k_sem_give(&gateway_is_set);
	return etch_shell_answer(shell, 0, NULL);
}

SHELL_SUBCMD_ADD((etch), gateway, NULL, "<address>:<port>: join a gateway", set_gateway, 0, 0);

int radio_join(void)
{
	k_sem_take(&gateway_is_set, K_FOREVER);
	wake_fd = zvfs_eventfd(0, ZVFS_EFD_NONBLOCK);
	socket_fd = zsock_socket(AF_INET, SOCK_DGRAM, IPPROTO_UDP);
	if (wake_fd < 0 || socket_fd < 0 ||
	    zsock_connect(socket_fd, &gateway, sizeof(struct sockaddr_in)) != 0) {
		return -errno;
	}
	return 0;
}

void radio_send(const uint8_t *packet, size_t size)
{
	(void)zsock_send(socket_fd, packet, size, 0);
}

size_t radio_receive(uint8_t packet[RADIO_PACKET_SIZE], int32_t wait_ms)
{
	struct zsock_pollfd fds[] = {{.fd = socket_fd, .events = ZSOCK_POLLIN},
				     {.fd = wake_fd, .events = ZSOCK_POLLIN}};
	zvfs_eventfd_t wakes;

	(void)zsock_poll(fds, ARRAY_SIZE(fds), wait_ms);
	(void)zvfs_eventfd_read(wake_fd, &wakes);

	ssize_t size = zsock_recv(socket_fd, packet, RADIO_PACKET_SIZE, ZSOCK_MSG_DONTWAIT);

	return size > 0 ? (size_t)size : 0;
}

void radio_wake(void *unused)
{
	(void)zvfs_eventfd_write(wake_fd, 1);
}
