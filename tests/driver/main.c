/* etch-driver: answers each line of standard input. driver.h lists the commands. */
#include "driver.h"

#include <stdio.h>
#include <stdlib.h>

static void print(const char *text)
{
	fputs(text, stdout);
}

int main(void)
{
	char *line = NULL;
	size_t capacity = 0;

	while (getline(&line, &capacity, stdin) >= 0) {
		driver_answer(line, print);
		fflush(stdout);
	}
	free(line);
	return ferror(stdin) || ferror(stdout);
}
