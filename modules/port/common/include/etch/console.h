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

struct etch_explanation {
	int error;
	const char *text;
};

/** The text for a negative errno. A list ends with error 0, whose text serves for all others. */
const char *etch_explain(const struct etch_explanation *list, int error);

/** Why etch_notary_open() failed, as a sentence. */
const char *etch_console_explain_open(int error);

#endif
