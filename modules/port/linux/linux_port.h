/* Storage, vault, clock, entropy and link for a device that is a Linux process. */
#ifndef ETCH_LINUX_PORT_H
#define ETCH_LINUX_PORT_H

#include <etch/frame.h>
#include <etch/notary.h>

/* These return 0 or a negative errno. */

struct file_flash {
	struct etch_storage storage;
	int fd;
};

/** Opens or creates a file that behaves as flash. An existing file keeps its size. */
int file_flash_open(struct file_flash *flash, int directory, const char *name, uint32_t sector_size,
		    uint32_t sector_count);

struct file_vault {
	struct etch_vault vault;
	int directory;
};

void file_vault_open(struct file_vault *vault, int directory);

/** Writes a whole file durably: a crash leaves the old one, or none, or the new. */
int replace_file(int directory, const char *name, const uint8_t *bytes, size_t size);

extern const struct etch_clock linux_clock;
extern const struct etch_entropy linux_entropy;

/** The SHA-256 of the running program's file. */
int linux_program_hash(uint8_t out[32]);

/** Frames over TCP to a bridge on this machine. Set the port, and the socket to -1. */
struct bridge_link {
	uint16_t port;
	int socket;
	uint32_t backoff_ms;
	uint64_t connect_at_ms;
	struct etch_frame_reader reader;
};

/** Connects if it is time to, and sends what the notary has. Returns when to call again. */
uint64_t bridge_link_send(struct bridge_link *link, struct etch_notary *notary);

/** Call when the socket is readable. */
void bridge_link_receive(struct bridge_link *link, struct etch_notary *notary);

#endif
