/* A locked device runs only the commands that are known to be harmless or the application's own. */
#include "lock.h"

#include <string.h>

#include <zephyr/shell/shell.h>

#define ALWAYS_KEPT "etch help clear history rem resize retval shell "

/* The build lists them, with scripts/list_commands.cmake. */
extern const char etch_application_commands[];

static bool is_listed(const char *name, const char *list)
{
	size_t length = strlen(name);

	for (const char *at = strstr(list, name); at != NULL; at = strstr(at + 1, name)) {
		if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) {
			return true;
		}
	}
	return false;
}

static int refuse(const struct shell *shell, size_t argc, char **argv)
{
	shell_print(shell, "error EACCES this device holds a key, so that command is locked");
	return -EACCES;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names. */
const struct shell_static_entry *__real_z_shell_find_cmd(const struct shell_static_entry *parent,
							 const char *name,
							 struct shell_static_entry *dynamic);

/* Every backend, and shell_execute_cmd(), finds each word of a line through this. */
const struct shell_static_entry *__wrap_z_shell_find_cmd(const struct shell_static_entry *parent,
							 const char *name,
							 struct shell_static_entry *dynamic)
{
	static const struct shell_static_entry refusal = {.syntax = "locked", .handler = refuse};
	const struct shell_static_entry *found = __real_z_shell_find_cmd(parent, name, dynamic);

	if (found == NULL || parent != NULL || is_listed(name, etch_application_commands) ||
	    is_listed(name, ALWAYS_KEPT CONFIG_ETCH_LOCKED_SHELL_COMMANDS)) {
		return found;
	}
	return etch_hides_memory() ? &refusal : found;
}
/* NOLINTEND(bugprone-reserved-identifier) */
