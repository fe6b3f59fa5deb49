/* Takes one IntKey batch at a time to its end, through the relay and across restarts. */
#ifndef ETCH_SAWTOOTH_CLIENT_H
#define ETCH_SAWTOOTH_CLIENT_H

#include <etch/address.h>
#include <etch/intkey.h>
#include <etch/protocol.h>
#include <etch/software_key.h>

/** The last batch, as the vault holds it: little-endian, with no padding. */
struct etch_sawtooth_record {
	uint8_t format;
	uint8_t state;
	char verb[4];
	char name[ETCH_INTKEY_NAME_MAX + 1];
	struct etch_sawtooth_seal seal;
	uint32_t value;
};

/** Its members are private. */
struct etch_sawtooth {
	const struct etch_vault *vault;
	const struct etch_vault *secrets;
	const struct etch_entropy *entropy;
	struct etch_vault key_vault;
	struct etch_software_key software;
	struct etch_key key;
	struct etch_sawtooth_record record;
	bool loaded;
	uint64_t due_ms;
	uint32_t wait_ms;
};

/*
 * For one thread at a time. Each may also return the errors of the vault and the entropy, or
 * -ENOTSUP for a record of a later format.
 */

/** Does no I/O. The key, which is never the account's, goes in @p secrets: @p vault will do. */
void etch_sawtooth_open(struct etch_sawtooth *client, const struct etch_vault *vault,
			const struct etch_vault *secrets, const struct etch_entropy *entropy);

/** Makes the key if there is none, and gives its public half. */
int etch_sawtooth_provision(struct etch_sawtooth *client, uint8_t out[ETCH_SAWTOOTH_KEY_SIZE]);

/**
 * Signs a batch, which is in flash on success. After a storage error it may be too.
 *
 * @retval -EINVAL As etch_intkey_tx().
 * @retval -EBUSY  The last batch is pending.
 * @retval -ENOENT There is no key.
 */
int etch_sawtooth_queue(struct etch_sawtooth *client, const char *verb, const char *name,
			uint32_t value);

/** Returns the last batch's etch_sawtooth_state, and gives its id. */
int etch_sawtooth_state(struct etch_sawtooth *client, uint8_t id[64]);

/** Returns the size of a message to publish, or 0. Lowers @p wake_ms to when the next is due. */
size_t etch_sawtooth_step(struct etch_sawtooth *client, uint8_t message[ETCH_MESSAGE_MAX],
			  uint64_t *wake_ms, uint64_t now_ms);

/** Ignores all but a verdict on the pending batch that @p relay signed for @p device. */
void etch_sawtooth_receive(struct etch_sawtooth *client, struct etch_span message,
			   const uint8_t device[ETCH_ADDRESS_SIZE],
			   const uint8_t relay[ETCH_ADDRESS_SIZE]);

#endif
