#include <etch/console.h>
#include <etch/error.h>
#include <etch/hex.h>
#include <etch/shell.h>
#include <etch/zephyr_sawtooth.h>

static const struct etch_explanation reasons[] = {
	{EINVAL, "usage: sawtooth [key | set|inc|dec <name, up to 20 ASCII characters> "
		 "<0 to 4294967295>]"},
	{EBUSY, "the last batch is still pending"},
	{ENOENT, "there is no Sawtooth key; `etch sawtooth key` makes one"},
	{EACCES, "the key is locked by a passphrase"},
	{ENODEV, "Etch is not running"},
	{0, "the storage failed"}};

static int show_status(const struct shell *shell)
{
	static const char *const states[] = {"none", "pending", "committed", "invalid"};
	uint8_t id[64];
	char text[2 * sizeof(id) + 1];
	int state = etch_sawtooth_status(id);

	if (state < 0) {
		return etch_shell_answer(shell, state, etch_explain(reasons, state));
	}
	etch_hex_encode(text, id, state == ETCH_SAWTOOTH_NONE ? 0 : sizeof(id));
	shell_print(shell, "ok state=%s id=%s", states[state], text);
	return 0;
}

static int show_key(const struct shell *shell)
{
	uint8_t key[ETCH_SAWTOOTH_KEY_SIZE];
	char text[2 * sizeof(key) + 1];
	int error = etch_sawtooth_key(key);

	if (error != 0) {
		return etch_shell_answer(shell, error, etch_explain(reasons, error));
	}
	etch_hex_encode(text, key, sizeof(key));
	shell_print(shell, "ok key=%s", text);
	return 0;
}

static int sawtooth(const struct shell *shell, size_t argc, char **argv)
{
	uint32_t value;

	if (argc == 1) {
		return show_status(shell);
	}
	RETURN_IF_ERROR(etch_shell_check_unlocked(shell));
	if (argc == 2 && strcmp(argv[1], "key") == 0) {
		return show_key(shell);
	}
	if (IS_ENABLED(CONFIG_ETCH_PRODUCTION)) {
		return etch_shell_answer(shell, -EACCES,
					 "a production image signs nothing that comes by cable");
	}

	int error = argc == 4 && etch_shell_number(&value, argv[3], UINT32_MAX)
			    ? etch_sawtooth_send(argv[1], argv[2], value)
			    : -EINVAL;

	return error != 0 ? etch_shell_answer(shell, error, etch_explain(reasons, error))
			  : show_status(shell);
}

SHELL_SUBCMD_ADD((etch), sawtooth, NULL, "[key | set|inc|dec <name> <value>]: use Sawtooth",
		 sawtooth, 0, 0);
