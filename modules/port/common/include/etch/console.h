/* The shell's commands, for every port. docs/firmware/firmware.md lists them. */
#ifndef ETCH_CONSOLE_H
#define ETCH_CONSOLE_H

#include <etch/notary.h>

typedef void (*etch_console_print)(void *context, const char *text);

/**
 * Runs the command that argv[0] names, and may overwrite the arguments. It prints, in pieces and
 * with no line end, either "ok" and key=value pairs, or "error", an errno's name and a sentence.
 *
 * @return 0 or the negative errno.
 */
int etch_console_run(struct etch_notary *notary, int argc, char **argv, etch_console_print print,
		     void *context);

/** Prints the same error line for a port's own command, and returns @p error. */
int etch_console_fail(etch_console_print print, void *context, int error, const char *sentence);

/** Why etch_notary_open() failed, as a sentence. */
const char *etch_console_explain_open(int error);

#endif
