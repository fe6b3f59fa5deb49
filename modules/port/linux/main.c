/* The device as a Linux process: the firmware's core, with its shell on standard input. */
#include "linux_port.h"
#include "options.h"

#include <etch/console.h>
#include <etch/guard.h>
#include <etch/software_key.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECTOR_SIZE       4096
#define SLOT_COUNT        256
#define PENDING_BANK_SIZE (128 * 1024)
#define CALLS_SIZE        (256 * 1024)
#define WORDS_MAX         8

#define QUOTE(text)   #text
#define QUOTED(macro) QUOTE(macro)

struct device {
	struct file_flash readings;
	struct file_flash pending;
	struct file_flash calls;
	struct file_vault vault;
	struct etch_software_key key;
	struct etch_guard guard;
	struct etch_signer signer;
	struct etch_slot slots[SLOT_COUNT];
	struct etch_notary notary;
	struct bridge_link link;
	uint8_t program_hash[32];
	char line[2 * ETCH_TX_SIZE_MAX];
	size_t line_size;
};

static _Noreturn void die(const char *subject, const char *reason)
{
	fprintf(stderr, "etch-device: %s: %s\n", subject, reason);
	exit(1);
}

static void log_event(void *context, const struct etch_event *event)
{
	(void)context;
	if (event->type == ETCH_EVENT_STATE) {
		fprintf(stderr, "state %s\n", etch_state_name(event->state));
	} else if (event->type == ETCH_EVENT_OUTCOME && event->is_call) {
		fprintf(stderr, "outcome id=%llu outcome=%d\n", (unsigned long long)event->first,
			event->outcome);
	} else if (event->type == ETCH_EVENT_REFUSED) {
		fprintf(stderr, "refused nonce=%llu reason=%d\n", (unsigned long long)event->nonce,
			event->reason);
	} else if (event->type == ETCH_EVENT_DAMAGED) {
		fprintf(stderr, "damaged index=%llu\n", (unsigned long long)event->first);
	}
}

static int open_state(const char *path)
{
	int directory = mkdir(path, 0700) == 0 || errno == EEXIST
				? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
				: -1;

	if (directory < 0) {
		die(path, strerror(errno));
	}
	if (flock(directory, LOCK_EX | LOCK_NB) != 0) {
		die(path, "another device is using it");
	}
	return directory;
}

static void open_flash(struct file_flash *flash, int directory, const char *name, uint32_t size)
{
	int error = file_flash_open(flash, directory, name, SECTOR_SIZE, size / SECTOR_SIZE);

	if (error != 0) {
		die(name, strerror(-error));
	}
}

static void open_device(struct device *device, const struct options *options)
{
	int directory = open_state(options->state);
	struct etch_guard_config guard = {
		.vault = &device->vault.vault, .clock = &linux_clock, .entropy = &linux_entropy};
	struct etch_notary_config config = {.signer = &device->signer,
					    .hasher = options->hasher,
					    .clock = &linux_clock,
					    .entropy = &linux_entropy,
					    .readings = &device->readings.storage,
					    .pending = &device->pending.storage,
					    .calls = &device->calls.storage,
					    .slots = device->slots,
					    .slot_count = SLOT_COUNT,
					    .batch_size = (uint16_t)options->batch_size,
					    .batch_age_ms = options->batch_age_ms,
					    .window = (uint8_t)options->window,
					    .on_event = log_event,
					    .firmware.version = QUOTED(ETCH_VERSION)};

	if (linux_program_hash(device->program_hash) == 0) {
		config.firmware.hash = device->program_hash;
	}
	open_flash(&device->readings, directory, "readings", options->journal_kib * 1024);
	open_flash(&device->pending, directory, "pending", 2 * PENDING_BANK_SIZE);
	open_flash(&device->calls, directory, "calls", CALLS_SIZE);
	file_vault_open(&device->vault, directory);
	etch_software_key_open(&device->key, &guard.key, guard.vault, &linux_entropy);
	etch_guard_open(&device->guard, &device->signer, &guard);
	device->link = (struct bridge_link){.port = (uint16_t)options->bridge_port, .socket = -1};

	int error = etch_notary_open(&device->notary, &config);

	if (error != 0) {
		die(options->state, etch_console_explain_open(error));
	}
}

static void print(void *context, const char *text)
{
	(void)context;
	fputs(text, stdout);
}

/* Splits at spaces, which double quotes keep inside a word. Returns -1 on too many words. */
static int split(char **words, char *line)
{
	int count = 0;

	while (*(line += strspn(line, " \t\r")) != '\0') {
		bool quoted = *line == '"';

		if (count == WORDS_MAX) {
			return -1;
		}
		words[count++] = line += quoted;
		line += strcspn(line, quoted ? "\"" : " \t\r");
		if (*line != '\0') {
			*line++ = '\0';
		}
	}
	return count;
}

static void run_line(struct device *device)
{
	char *words[WORDS_MAX];

	if (device->line_size == sizeof(device->line)) {
		etch_console_fail(print, NULL, -EMSGSIZE, "the line is too long");
	} else {
		device->line[device->line_size] = '\0';

		int count = split(words, device->line);

		if (count == 0) {
			return;
		}
		if (count < 0 || strcmp(words[0], "etch") != 0) {
			etch_console_fail(print, NULL, -EINVAL,
					  "usage: etch <command> [argument...]");
		} else {
			etch_console_run(&device->notary, count - 1, &words[1], print, NULL);
		}
	}
	puts("");
	fflush(stdout);
}

/* Returns false at the end of input. */
static bool read_commands(struct device *device)
{
	char bytes[4096];
	ssize_t size = read(STDIN_FILENO, bytes, sizeof(bytes));

	for (ssize_t i = 0; i < size; i++) {
		if (bytes[i] == '\n') {
			run_line(device);
			device->line_size = 0;
		} else if (device->line_size < sizeof(device->line)) {
			device->line[device->line_size++] = bytes[i];
		}
	}
	if (size <= 0) {
		run_line(device);
	}
	return size > 0;
}

int main(int argc, char **argv)
{
	static struct device device;
	struct options options = parse_options(argc, argv);

	open_device(&device, &options);
	for (;;) {
		uint64_t wake_ms = bridge_link_send(&device.link, &device.notary);
		uint64_t now_ms = linux_clock.now_ms(linux_clock.context);
		uint64_t wait_ms = wake_ms > now_ms ? wake_ms - now_ms : 0;
		struct pollfd inputs[] = {{.fd = STDIN_FILENO, .events = POLLIN},
					  {.fd = device.link.socket, .events = POLLIN}};

		poll(inputs, 2, wait_ms > INT_MAX ? -1 : (int)wait_ms);
		if (inputs[1].revents != 0) {
			bridge_link_receive(&device.link, &device.notary);
		}
		if (inputs[0].revents != 0 && !read_commands(&device)) {
			return 0;
		}
	}
}
