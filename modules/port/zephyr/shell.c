/* The `etch` command. Each subcommand answers with one line, for people and programs alike. */
#include "broker.h"
#include "device.h"
#include "lock.h"

#include <etch/console.h>
#include <etch/shell.h>

#define UPLOAD_TIMEOUT_S 120

static void print(void *shell, const char *text)
{
	shell_fprintf(shell, SHELL_NORMAL, "%s", text);
}

int etch_shell_answer(const struct shell *shell, int error, const char *sentence)
{
	if (error == 0) {
		shell_print(shell, "ok");
	} else {
		etch_console_fail(print, (void *)shell, error, sentence);
		print((void *)shell, "\n");
	}
	return error;
}

int etch_shell_check_unlocked(const struct shell *shell)
{
	return etch_is_locked() ? etch_shell_answer(shell, -EACCES, "the shell is locked") : 0;
}

bool etch_shell_number(uint32_t *out, const char *text, uint32_t max)
{
	int error = 0;
	unsigned long long value = shell_strtoull(text, 10, &error);

	*out = (uint32_t)value;
	return error == 0 && value <= max;
}

static int run_console(const struct shell *shell, size_t argc, char **argv)
{
	/* Zephyr's shell drops what does not fit, and runs the rest. */
	if (shell->ctx->cmd_buff_len >= CONFIG_SHELL_CMD_BUFF_SIZE - 1) {
		return etch_shell_answer(shell, -EMSGSIZE, "the line is too long for the shell");
	}

	int error = etch_device_lock();

	if (error != 0) {
		return etch_shell_answer(shell, error, "Etch is not running");
	}
	error = etch_device_commit(
		etch_console_run(etch_device_notary(), argc, argv, print, (void *)shell));
	if (error == 0 && strcmp(argv[0], "info") == 0) {
		shell_fprintf(shell, SHELL_NORMAL, " locked=%d production=%d", etch_is_locked(),
			      IS_ENABLED(CONFIG_ETCH_PRODUCTION));
	}
	print((void *)shell, "\n");
	return error;
}

static int run_unlocked(const struct shell *shell, size_t argc, char **argv)
{
	RETURN_IF_ERROR(etch_shell_check_unlocked(shell));
	return run_console(shell, argc, argv);
}

static int run_in_development(const struct shell *shell, size_t argc, char **argv)
{
	if (IS_ENABLED(CONFIG_ETCH_PRODUCTION)) {
		return etch_shell_answer(shell, -EACCES,
					 "a production image signs nothing that comes by cable");
	}
	return run_unlocked(shell, argc, argv);
}

static int lock(const struct shell *shell, size_t argc, char **argv)
{
	int error = etch_lock();

	return etch_shell_answer(shell, error,
				 error == -ENOENT ? "provision the device first"
						  : "cannot store the lock");
}

static int switch_link(const struct shell *shell, size_t argc, char **argv)
{
	bool up = argc == 2 && strcmp(argv[1], "up") == 0;
	bool down = argc == 2 && strcmp(argv[1], "down") == 0;

	RETURN_IF_ERROR(etch_shell_check_unlocked(shell));
	if (up) {
		etch_connect();
	} else if (down) {
		etch_disconnect();
	}
	return etch_shell_answer(shell, up || down ? 0 : -EINVAL, "usage: link up|down");
}

static int upload(const struct shell *shell, size_t argc, char **argv)
{
	uint32_t seconds = UPLOAD_TIMEOUT_S;

	RETURN_IF_ERROR(etch_shell_check_unlocked(shell));
	if (argc > 2 || (argc == 2 && !etch_shell_number(&seconds, argv[1], UINT16_MAX))) {
		return etch_shell_answer(shell, -EINVAL, "usage: upload [seconds to wait]");
	}

	int error = etch_upload(K_SECONDS(seconds));

	return etch_shell_answer(shell, error,
				 error == -ETIMEDOUT ? "the relay does not hold everything yet"
						     : "provision the device first");
}

static int broker(const struct shell *shell, size_t argc, char **argv)
{
#ifdef CONFIG_ETCH_LINK_MQTT
	struct etch_broker stored;
	uint32_t port;

	if (argc == 1) {
		if (etch_broker_load(&stored) != 0) {
			return etch_shell_answer(shell, -ENOENT, "no broker is set");
		}
		shell_print(shell, "ok host=%s port=%u tls=%d", stored.host, stored.port,
			    IS_ENABLED(CONFIG_ETCH_TLS));
		return 0;
	}
	RETURN_IF_ERROR(etch_shell_check_unlocked(shell));

	bool valid = argc == 3 && etch_shell_number(&port, argv[2], UINT16_MAX);
	int error = valid ? etch_set_broker(argv[1], port) : -EINVAL;

	return etch_shell_answer(
		shell, error,
		error == -EINVAL ? "usage: broker <host, up to 127 bytes> <port, 1 to 65535>"
				 : "cannot store the broker");
#else
	return etch_shell_answer(shell, -ENOTSUP, "this image has no MQTT client of Etch's");
#endif
}

/* Reached only when no subcommand matches. */
static int unknown(const struct shell *shell, size_t argc, char **argv)
{
	return etch_shell_answer(shell, -ENOTSUP, "no such command in this image; try `etch -h`");
}

SHELL_SUBCMD_SET_CREATE(etch_commands, (etch));
SHELL_CMD_REGISTER(etch, &etch_commands, "notarise readings", unknown);

SHELL_SUBCMD_ADD((etch), info, NULL, "Show the address, backend and policy", run_console, 0, 0);
SHELL_SUBCMD_ADD((etch), status, NULL, "Show the state and the counts", run_console, 0, 0);
SHELL_SUBCMD_ADD((etch), provision, NULL, "<policy hex>: make the key", run_unlocked, 0, 0);
SHELL_SUBCMD_ADD((etch), flush, NULL, "Close the open batch", run_unlocked, 0, 0);
SHELL_SUBCMD_ADD((etch), record, NULL, "<text> | -x <hex>: record a reading", run_in_development, 0,
		 0);
SHELL_SUBCMD_ADD((etch), send, NULL, "<to|-> <wei> <data|->: send a transaction",
		 run_in_development, 0, 0);
SHELL_SUBCMD_ADD((etch), broker, NULL, "[<host> <port>]: show or store the broker", broker, 0, 0);
SHELL_SUBCMD_ADD((etch), link, NULL, "up|down: hold the link up, or let it go", switch_link, 0, 0);
SHELL_SUBCMD_ADD((etch), upload, NULL, "[seconds]: flush, connect and wait", upload, 0, 0);
SHELL_SUBCMD_ADD((etch), lock, NULL, "Refuse further changes, for good", lock, 0, 0);
