/* A passphrase is read on a line of its own, past the shell's echo, history and quoting. */
#include <etch/console.h>
#include <etch/error.h>
#include <etch/shell.h>
#include <etch/wipe.h>
#include <etch/zephyr_passphrase.h>

#define CONTROL_C 0x03
#define DELETE    0x7f

static struct {
	struct {
		uint8_t bytes[ETCH_PASSPHRASE_MAX];
		size_t size; /* Counts on past the end. */
	} lines[2];
	size_t done;
	size_t wanted;
} entry;

static const struct etch_explanation reasons[] = {
	{EINVAL, "a passphrase is " STRINGIFY(ETCH_PASSPHRASE_MIN) " to " STRINGIFY(
			 ETCH_PASSPHRASE_MAX) " bytes"},
	{EEXIST, "a passphrase is set already, and cannot change"},
	{EPERM, "the key was stored without a passphrase; erase the device to lock a new "
		"one"},
	{EACCES, "the passphrase is wrong"},
	{ENOENT, "no passphrase is set"},
	{ENOTSUP, "this image cannot open a lock of that kind"},
	{ENODEV, "Etch is not running"},
	{0, "the key's storage failed"}};

static void act(const struct shell *shell)
{
	const uint8_t *bytes = entry.lines[0].bytes;
	size_t size = entry.lines[0].size;
	bool is_new = entry.wanted == 2;
	int error = -EINVAL;

	if (size <= ETCH_PASSPHRASE_MAX) {
		if (is_new && (size != entry.lines[1].size ||
			       memcmp(bytes, entry.lines[1].bytes, size) != 0)) {
			etch_shell_answer(shell, -EINVAL, "the two passphrases differ");
			return;
		}
		error = is_new ? etch_passphrase_set(bytes, size) : etch_unlock(bytes, size);
	}
	etch_shell_answer(shell, error, etch_explain(reasons, error));
}

/* Returns whether the entry has ended. */
static bool take(const struct shell *shell, uint8_t byte)
{
	size_t *size = &entry.lines[entry.done].size;

	if (byte == CONTROL_C) {
		etch_shell_answer(shell, -EINVAL, "cancelled");
		return true;
	}
	if (byte == '\b' || byte == DELETE) {
		/* A whole UTF-8 character goes. */
		while (*size > 0 && --*size < ETCH_PASSPHRASE_MAX &&
		       (entry.lines[entry.done].bytes[*size] & 0xc0) == 0x80) {
		}
	} else if (byte != '\r' && byte != '\n') {
		if ((*size)++ < ETCH_PASSPHRASE_MAX) {
			entry.lines[entry.done].bytes[*size - 1] = byte;
		}
	} else if (*size > 0 && ++entry.done == entry.wanted) {
		act(shell);
		return true;
	} else if (*size > 0) {
		shell_print(shell, "Again:");
	}
	return false;
}

static void on_input(const struct shell *shell, uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (take(shell, bytes[i])) {
			etch_wipe(&entry, sizeof(entry));
			shell_set_bypass(shell, NULL);
			break;
		}
	}
	etch_wipe(bytes, size);
}

static int ask(const struct shell *shell, size_t argc, size_t lines)
{
	if (argc > 1) {
		return etch_shell_answer(shell, -EINVAL, "the passphrase goes on the next line");
	}
	entry.wanted = lines;
	shell_print(shell, "Passphrase:");
	shell_set_bypass(shell, on_input);
	return 0;
}

static int set(const struct shell *shell, size_t argc, char **argv)
{
	RETURN_IF_ERROR(etch_shell_check_unlocked(shell));
	return ask(shell, argc, 2);
}

static int unlock(const struct shell *shell, size_t argc, char **argv)
{
	return ask(shell, argc, 1);
}

SHELL_SUBCMD_ADD((etch), passphrase, NULL, "Set the key's passphrase, for good", set, 0, 0);
SHELL_SUBCMD_ADD((etch), unlock, NULL, "Give the key's passphrase", unlock, 0, 0);
