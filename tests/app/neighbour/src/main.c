/* An application that had settings, a shell, TLS and an updater before it took Etch on. */
#include <etch/etch.h>
#include <etch/shell.h>

#include <string.h>

#include <zephyr/settings/settings.h>

static int init_result = 1;

static int started(const struct shell *shell, size_t argc, char **argv)
{
	shell_print(shell, "ok value=%s", init_result == -ENOTEMPTY ? "ENOTEMPTY" : "other");
	return 0;
}

static int name(const struct shell *shell, size_t argc, char **argv)
{
	char stored[32] = "";

	if (argc == 2) {
		(void)settings_save_one("own/name", argv[1], strlen(argv[1]));
	}
	(void)settings_load_one("own/name", stored, sizeof(stored) - 1);
	shell_print(shell, "ok value=%s", stored);
	return 0;
}

static int sample(const struct shell *shell, size_t argc, char **argv)
{
	int error = etch_record(NULL, argv[1], strlen(argv[1]));

	shell_print(shell, "ok value=%d", error != 0 ? error : etch_flush());
	return 0;
}

SHELL_SUBCMD_SET_CREATE(own_commands, (own));
SHELL_CMD_REGISTER(own, &own_commands, "The application's commands", NULL);
SHELL_SUBCMD_ADD((own), started, NULL, "What etch_init() said", started, 1, 0);
SHELL_SUBCMD_ADD((own), name, NULL, "[name]", name, 1, 1);
SHELL_SUBCMD_ADD((own), sample, NULL, "<text>", sample, 2, 0);

int main(void)
{
	init_result = etch_init(NULL, NULL);
	return 0;
}
