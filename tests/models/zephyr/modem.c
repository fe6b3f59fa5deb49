/*
 * An offloaded socket driver for native_sim, whose modem is tests/app/modem.ts. Like the eS-WiFi's
 * and the SimpleLink's drivers, it polls nothing but its own socket. Each socket is a connection to
 * the modem that carries commands, a line each with a byte for an answer, and then plain data.
 */
#include "cmdline.h"
#include "soc.h"

#include <etch/hex.h>
#include <etch/tls.h>

#include <zephyr/net/socket.h>
#include <zephyr/sys/fdtable.h>

enum answer {
	DONE,
	REFUSED,
	/* Connected, but polls will fail once the client has connected and subscribed. */
	FLAWED,
};

static uint32_t modem_port;

static struct modem_socket {
	int fd;
	int line;
	bool is_flawed;
	int sends;
} only;

static int dial(void)
{
	struct sockaddr_in modem = {.sin_family = AF_INET,
				    .sin_port = htons(modem_port),
				    .sin_addr = INADDR_LOOPBACK_INIT};
	int line = zsock_socket(AF_INET, SOCK_STREAM, IPPROTO_TCP);

	(void)zsock_connect(line, (struct sockaddr *)&modem, sizeof(modem));
	return line;
}

static enum answer command(int line, const char *verb, int number, const void *bytes, size_t size)
{
	static char text[32 + 2 * ETCH_TLS_CERTIFICATE_MAX];
	size_t length = snprintk(text, sizeof(text), "%s %d ", verb, number);
	uint8_t answer = REFUSED;

	etch_hex_encode(&text[length], bytes, size);
	length += 2 * size;
	text[length++] = '\n';
	if (zsock_send(line, text, length, 0) == length) {
		(void)zsock_recv(line, &answer, 1, 0);
	}
	return answer;
}

int etch_modem_key(uint8_t key[ETCH_TLS_KEY_SIZE])
{
	int line = dial();
	bool has_key = command(line, "key", CONFIG_ETCH_TLS_SEC_TAG, "", 0) == DONE &&
		       zsock_recv(line, key, ETCH_TLS_KEY_SIZE, 0) == ETCH_TLS_KEY_SIZE;

	(void)zsock_close(line);
	return has_key ? 0 : -EIO;
}

int etch_modem_store(enum etch_tls_certificate which, const uint8_t *der, size_t size)
{
	int line = dial();
	enum answer answer = command(line, which == ETCH_TLS_AUTHORITY ? "ca" : "cert",
				     CONFIG_ETCH_TLS_SEC_TAG, der, size);

	(void)zsock_close(line);
	return answer == DONE ? 0 : -EIO;
}

static int fail(int error)
{
	errno = error;
	return -1;
}

/* Like the SARA's driver, this returns its error and sets no errno. */
static int set_option(void *unused, int level, int option, const void *value, socklen_t size)
{
	bool is_set = level == SOL_TLS && command(only.line, "option", option, value, size) == DONE;

	errno = 0;
	return is_set ? 0 : -EINVAL;
}

static int connect_to(void *unused, const struct sockaddr *address, socklen_t size)
{
	const struct sockaddr_in *peer = net_sin(address);
	enum answer answer = command(only.line, "connect", ntohs(peer->sin_port), &peer->sin_addr,
				     sizeof(peer->sin_addr));

	only.is_flawed = answer == FLAWED;
	return answer == REFUSED ? fail(ECONNREFUSED) : 0;
}

/* A modem takes only so much with one command. */
static ssize_t send_to(void *unused, const void *bytes, size_t size, int flags,
		       const struct sockaddr *address, socklen_t address_size)
{
	only.sends++;
	return zsock_send(only.line, bytes, MIN(size, 128), flags);
}

static ssize_t receive_from(void *unused, void *out, size_t capacity, int flags,
			    struct sockaddr *address, socklen_t *address_size)
{
	return zsock_recv(only.line, out, capacity, flags);
}

static int poll_own(struct zsock_pollfd *fds, int count, int timeout_ms)
{
	if (count != 1 || fds[0].fd != only.fd) {
		return fail(EINVAL);
	}
	if (only.is_flawed && only.sends > 2) {
		return fail(EIO);
	}

	struct zsock_pollfd line = {.fd = only.line, .events = fds[0].events};
	int ready = zsock_poll(&line, 1, timeout_ms);

	fds[0].revents = line.revents;
	return ready;
}

static int control(void *unused, unsigned int request, va_list args)
{
	if (request == ZFD_IOCTL_POLL_PREPARE) {
		return -EXDEV;
	}
	if (request != ZFD_IOCTL_POLL_OFFLOAD) {
		return fail(EINVAL);
	}

	struct zsock_pollfd *fds = va_arg(args, struct zsock_pollfd *);
	int count = va_arg(args, int);

	return poll_own(fds, count, va_arg(args, int));
}

static int hang_up(void *unused)
{
	return zsock_close(only.line);
}

static const struct socket_op_vtable operations = {
	.fd_vtable = {.close = hang_up, .ioctl = control},
	.connect = connect_to,
	.sendto = send_to,
	.recvfrom = receive_from,
	.setsockopt = set_option,
};

static bool is_supported(int family, int type, int protocol)
{
	return protocol == IPPROTO_TLS_1_2;
}

static int open_socket(int family, int type, int protocol)
{
	only = (struct modem_socket){.fd = zvfs_reserve_fd()};
	if (only.fd >= 0) {
		only.line = dial();
		zvfs_finalize_typed_fd(only.fd, &only, &operations.fd_vtable, ZVFS_MODE_IFSOCK);
	}
	return only.fd;
}

/* Ahead of the host's sockets, over which it reaches the modem. */
NET_SOCKET_OFFLOAD_REGISTER(modem_model, 39, AF_INET, is_supported, open_socket);

static void add_option(void)
{
	static struct args_struct_t options[] = {
		{.option = "modem",
		 .name = "port",
		 .type = 'u',
		 .dest = &modem_port,
		 .descript = "Where the model of the modem listens, on 127.0.0.1"},
		ARG_TABLE_ENDMARKER,
	};

	native_add_command_line_opts(options);
}

NATIVE_TASK(add_option, PRE_BOOT_1, 1);
