/*
 * The host's side of GlobalPlatform's SCP03, with AES-128, encrypted and authenticated both ways.
 * It does no I/O. Each function can fail with -EIO if PSA Crypto does.
 */
#ifndef ETCH_SE05X_SCP03_H
#define ETCH_SE05X_SCP03_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ETCH_SCP03_KEY_SIZE          16
#define ETCH_SCP03_CHALLENGE_SIZE    8
#define ETCH_SCP03_AUTHENTICATE_SIZE 21
#define ETCH_SCP03_PUT_KEY_SIZE      70
#define ETCH_SCP03_KEY_CHECK_SIZE    10
#define ETCH_SCP03_DATA_MAX          79
#define ETCH_SCP03_COMMAND_MAX       (ETCH_SCP03_DATA_MAX + 18)

struct etch_scp03_keys {
	uint8_t enc[ETCH_SCP03_KEY_SIZE];
	uint8_t mac[ETCH_SCP03_KEY_SIZE];
	uint8_t dek[ETCH_SCP03_KEY_SIZE];
};

struct etch_scp03 {
	uint8_t enc[ETCH_SCP03_KEY_SIZE];
	uint8_t mac[ETCH_SCP03_KEY_SIZE];
	uint8_t reply_mac[ETCH_SCP03_KEY_SIZE];
	uint8_t chain[16];
	uint32_t counter;
	/** Set after the start, for applets before 4.3: they count only commands with data. */
	bool skips_empty_commands;
};

struct etch_apdu {
	uint8_t header[4];
	const uint8_t *data;
	size_t size;
	/** Use three bytes for Lc, and add Le. */
	bool extended;
};

/**
 * Starts a session from the card's reply to INITIALIZE UPDATE, without its status, and writes
 * the EXTERNAL AUTHENTICATE command. One reply can be tried against any number of key sets.
 *
 * @retval -EACCES  The card does not hold @p keys.
 * @retval -EBADMSG The reply is malformed.
 */
int etch_scp03_start(struct etch_scp03 *session, uint8_t out[ETCH_SCP03_AUTHENTICATE_SIZE],
		     const struct etch_scp03_keys *keys,
		     const uint8_t challenge[ETCH_SCP03_CHALLENGE_SIZE], const uint8_t *reply,
		     size_t size);

/** Returns the size of the protected command, or -EMSGSIZE. */
int etch_scp03_wrap(struct etch_scp03 *session, uint8_t out[ETCH_SCP03_COMMAND_MAX],
		    const struct etch_apdu *command);

/**
 * Checks and decrypts the reply to the last command, status included, into @p size bytes
 * elsewhere. Returns the size of the data, or -EBADMSG.
 */
int etch_scp03_unwrap(const struct etch_scp03 *session, uint8_t *out, const uint8_t *reply,
		      size_t size);

/** Writes the data of a PUT KEY command, and the reply that shows that it worked. */
int etch_scp03_put_key(uint8_t out[ETCH_SCP03_PUT_KEY_SIZE],
		       uint8_t expected[ETCH_SCP03_KEY_CHECK_SIZE], uint8_t version,
		       const struct etch_scp03_keys *current, const struct etch_scp03_keys *next);

#endif
