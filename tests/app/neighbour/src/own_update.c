/* The application takes images with MCUmgr over UDP, and confirms one after its own self-test. */
#include <stdlib.h>

#include <zephyr/dfu/mcuboot.h>
#include <zephyr/mgmt/mcumgr/transport/smp_udp.h>
#include <zephyr/net/socket.h>
#include <zephyr/shell/shell.h>

static uint16_t port;

int __real_z_impl_zsock_bind(int fd, const struct sockaddr *address, socklen_t size);

/* MCUmgr would listen on all of the host's addresses, and on a fixed port. */
int __wrap_z_impl_zsock_bind(int fd, const struct sockaddr *address, socklen_t size)
{
	const struct sockaddr_in loopback = {AF_INET, htons(port), INADDR_LOOPBACK_INIT};

	return __real_z_impl_zsock_bind(fd, (const struct sockaddr *)&loopback, sizeof(loopback));
}

static int serve(const struct shell *shell, size_t argc, char **argv)
{
	port = strtoul(argv[1], NULL, 10);
	shell_print(shell, "ok value=%d", smp_udp_open());
	return 0;
}

static int confirmed(const struct shell *shell, size_t argc, char **argv)
{
	if (argc == 2) {
		(void)boot_write_img_confirmed();
	}
	shell_print(shell, "ok value=%d", boot_is_img_confirmed());
	return 0;
}

SHELL_SUBCMD_ADD((own), serve, NULL, "<UDP port>", serve, 2, 0);
SHELL_SUBCMD_ADD((own), confirmed, NULL, "[now]", confirmed, 1, 1);
