#include "linux_port.h"

#include <etch/sha256.h>

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

static uint64_t now_ms(void *context)
{
	uint64_t *boot_ms = context;
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);

	uint64_t now = (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;

	*boot_ms = *boot_ms == 0 ? now : *boot_ms;
	return now - *boot_ms;
}

static int fill(void *context, uint8_t *out, size_t size)
{
	(void)context;
	return getentropy(out, size) == 0 ? 0 : -EIO;
}

int linux_program_hash(uint8_t out[32])
{
	FILE *program = fopen("/proc/self/exe", "rbe");
	struct etch_sha256 hash;
	uint8_t piece[4096];

	if (program == NULL) {
		return -errno;
	}
	etch_sha256_init(&hash);
	while (!feof(program) && !ferror(program)) {
		etch_sha256_update(&hash, piece, fread(piece, 1, sizeof(piece), program));
	}
	etch_sha256_final(&hash, out);

	int error = ferror(program) ? -EIO : 0;

	fclose(program);
	return error;
}

static uint64_t process_boot_ms;

const struct etch_clock linux_clock = {now_ms, &process_boot_ms};
const struct etch_entropy linux_entropy = {.fill = fill, .genuine = true};
