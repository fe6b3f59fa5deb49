#include "options.h"

#include <etch/notary.h>

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void usage(void)
{
	fputs("usage: etch-device --state DIRECTORY --bridge PORT [--batch N] [--age-ms N]\n"
	      "                   [--window N] [--hash sha256|keccak256|blake2b256]\n"
	      "                   [--journal-kib N]\n"
	      "Reads `etch <command>` lines from standard input, as the firmware's shell does.\n",
	      stderr);
	exit(2);
}

static uint32_t number(const char *name, uint32_t least, uint32_t most)
{
	char *end;
	long long value = strtoll(optarg, &end, 10);

	if (end == optarg || *end != '\0' || value < least || value > most) {
		fprintf(stderr, "etch-device: --%s takes a number from %u to %u, not \"%s\"\n",
			name, least, most, optarg);
		exit(2);
	}
	return (uint32_t)value;
}

static const struct etch_hasher *hasher(void)
{
	if (strcmp(optarg, "sha256") == 0) {
		return &etch_hasher_sha256;
	}
	if (strcmp(optarg, "keccak256") == 0) {
		return &etch_hasher_keccak256;
	}
	if (strcmp(optarg, "blake2b256") == 0) {
		return &etch_hasher_blake2b256;
	}
	usage();
}

struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {{"state", required_argument, NULL, 's'},
					      {"bridge", required_argument, NULL, 'p'},
					      {"batch", required_argument, NULL, 'b'},
					      {"age-ms", required_argument, NULL, 'a'},
					      {"window", required_argument, NULL, 'w'},
					      {"hash", required_argument, NULL, 'h'},
					      {"journal-kib", required_argument, NULL, 'j'},
					      {0}};
	struct options options = {.hasher = &etch_hasher_sha256,
				  .batch_size = 256,
				  .batch_age_ms = 3600000,
				  .window = 8,
				  .journal_kib = 4096};

	for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
		switch (option) {
		case 's':
			options.state = optarg;
			break;
		case 'p':
			options.bridge_port = number("bridge", 1, UINT16_MAX);
			break;
		case 'b':
			options.batch_size = number("batch", 1, ETCH_BATCH_MAX);
			break;
		case 'a':
			options.batch_age_ms = number("age-ms", 0, UINT32_MAX);
			break;
		case 'w':
			options.window = number("window", 1, 64);
			break;
		case 'h':
			options.hasher = hasher();
			break;
		case 'j':
			options.journal_kib = number("journal-kib", 8, 1024 * 1024);
			break;
		default:
			usage();
		}
	}
	if (options.state == NULL || options.bridge_port == 0 || optind != argc) {
		usage();
	}
	return options;
}
