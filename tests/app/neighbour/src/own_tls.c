/* The application's own TLS connection, on the shell's thread, to a server that echoes. */
#include <stdlib.h>

#include <zephyr/net/socket.h>
#include <zephyr/net/tls_credentials.h>
#include <zephyr/shell/shell.h>

static int fd = -1;

static int connect_to(const char *authority_hex, uint16_t port)
{
	static uint8_t authority[640];
	/* Four credentials are all that Zephyr allows by default, and the application uses them. */
	static const sec_tag_t tags[] = {1, 2, 3, 4};
	const struct sockaddr_in server = {AF_INET, htons(port), INADDR_LOOPBACK_INIT};
	size_t size = hex2bin(authority_hex, strlen(authority_hex), authority, sizeof(authority));

	ARRAY_FOR_EACH(tags, i)
	{
		if (tls_credential_add(tags[i], TLS_CREDENTIAL_CA_CERTIFICATE, authority, size)) {
			return -ENOMEM;
		}
	}
	fd = zsock_socket(AF_INET, SOCK_STREAM, IPPROTO_TLS_1_2);
	if (fd < 0 || zsock_setsockopt(fd, SOL_TLS, TLS_SEC_TAG_LIST, tags, sizeof(tags)) ||
	    zsock_setsockopt(fd, SOL_TLS, TLS_HOSTNAME, "own.example", sizeof("own.example")) ||
	    zsock_connect(fd, (const struct sockaddr *)&server, sizeof(server))) {
		return -errno;
	}
	return 0;
}

static int open_tls(const struct shell *shell, size_t argc, char **argv)
{
	shell_print(shell, "ok value=%d", connect_to(argv[2], strtoul(argv[1], NULL, 10)));
	return 0;
}

static int echo(const struct shell *shell, size_t argc, char **argv)
{
	char answer[32] = "";

	if (zsock_send(fd, argv[1], strlen(argv[1]), 0) > 0) {
		(void)zsock_recv(fd, answer, sizeof(answer) - 1, 0);
	}
	shell_print(shell, "ok value=%s", answer);
	return 0;
}

SHELL_SUBCMD_ADD((own), connect, NULL, "<port> <authority's DER in hex>", open_tls, 3, 0);
SHELL_SUBCMD_ADD((own), echo, NULL, "<text>", echo, 2, 0);
