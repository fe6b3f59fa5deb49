/* The account key inside an NXP SE050, SE051 or SE052. */
#ifndef ETCH_SE05X_H
#define ETCH_SE05X_H

#include <etch/key.h>
#include <etch/se05x_scp03.h>
#include <etch/se05x_t1.h>

/** Where the keys of the channel to the chip are kept. */
#define ETCH_SE05X_VAULT_ITEM (ETCH_VAULT_BACKEND_ITEM + 1)

/** Set link.bus, link.clock and the four fields after them, and zero the rest. */
struct etch_se05x {
	struct etch_t1 link;
	const struct etch_entropy *entropy;
	const struct etch_vault *vault;
	/** From 1 to 0x7bffffff. */
	uint32_t object_id;
	/** For a bench: leave the chip open to anyone who can reach its bus. The key is then
	 * a development key. */
	bool keep_factory_keys;

	/** The chip's status word for the last command that it answered. */
	uint16_t status;
	bool open;
	bool bound;
	bool has_key;
	struct etch_scp03 channel;
	uint8_t wire[256];
	uint8_t reply[128];
};

/**
 * Does no I/O. Beside those of etch_key_ops, the vault and the entropy source, the key's
 * errors are:
 *
 * -ETIMEDOUT The chip is absent, silent or stays busy.
 * -EIO       Frames stay damaged, or the chip refused a command: see status.
 * -EBADMSG   A reply is forged or malformed, or the vault's item is damaged.
 * -EMSGSIZE  A reply is too long.
 * -EACCES    The chip is bound to another host, or this host to another chip.
 * -ENOTSUP   This variant has no ECDSA.
 * -ENOSPC    The chip's memory is full.
 */
struct etch_key etch_se05x_key(struct etch_se05x *se);

#endif
