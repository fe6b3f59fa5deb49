/* Lets a fuzzer use CHECK(): a failure is a crash, which libFuzzer keeps the input for. */
#include "etch_test.h"

#include <stdio.h>
#include <stdlib.h>

void host_test_fail(const char *file, int line, const char *format, ...)
{
	(void)format;
	fprintf(stderr, "%s:%d: check failed\n", file, line);
	abort();
}
