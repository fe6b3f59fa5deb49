/* For commands that an application adds with SHELL_SUBCMD_ADD((etch), ...). */
#ifndef ETCH_SHELL_H
#define ETCH_SHELL_H

#include <zephyr/shell/shell.h>

/** Prints "ok", or "error", the errno's name and @p sentence. Returns @p error. */
int etch_shell_answer(const struct shell *shell, int error, const char *sentence);

/** Returns 0 until `etch lock`. After it, answers with EACCES and returns that. */
int etch_shell_check_unlocked(const struct shell *shell);

/** Whether @p text is a decimal number of at most @p max. */
bool etch_shell_number(uint32_t *out, const char *text, uint32_t max);

#endif
