/* The command line of the Linux device. */
#ifndef ETCH_LINUX_OPTIONS_H
#define ETCH_LINUX_OPTIONS_H

#include <etch/hash.h>

struct options {
	const char *state;
	const struct etch_hasher *hasher;
	uint32_t bridge_port;
	uint32_t batch_size;
	uint32_t batch_age_ms;
	uint32_t window;
	uint32_t journal_kib;
};

/** Exits with a message if the command line is wrong. */
struct options parse_options(int argc, char **argv);

#endif
