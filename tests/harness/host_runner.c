/* Runs the tests whose names contain argv[1], or all of them, and prints TAP. */
#include "etch_test.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

enum verdict {
	PASSED,
	FAILED,
	SKIPPED
};

static struct host_test *first;
static struct host_test **last = &first;
static jmp_buf leave_test;
static const char *skip_reason;

void host_test_add(struct host_test *test)
{
	*last = test;
	last = &test->next;
}

void host_test_skip(const char *reason)
{
	skip_reason = reason;
	longjmp(leave_test, SKIPPED);
}

void host_test_fail(const char *file, int line, const char *format, ...)
{
	va_list arguments;

	printf("# %s:%d: ", file, line);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	printf("\n");
	longjmp(leave_test, FAILED);
}

static bool passes(const struct host_test *test, int number)
{
	switch (setjmp(leave_test)) {
	case PASSED:
		test->run();
		printf("ok %d - %s\n", number, test->name);
		return true;
	case SKIPPED:
		printf("ok %d - %s # SKIP %s\n", number, test->name, skip_reason);
		return true;
	default:
		printf("not ok %d - %s\n", number, test->name);
		return false;
	}
}

int main(int argc, char **argv)
{
	int count = 0;
	int failures = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	for (const struct host_test *test = first; test != NULL; test = test->next) {
		if (argc < 2 || strstr(test->name, argv[1]) != NULL) {
			failures += !passes(test, ++count);
		}
	}
	printf("1..%d\n", count);
	return failures > 0 || count == 0;
}
