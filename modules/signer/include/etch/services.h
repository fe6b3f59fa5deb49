/* What the signer, and the modules above it, need from a port. */
#ifndef ETCH_SERVICES_H
#define ETCH_SERVICES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct etch_clock {
	/** Running time since boot. It never goes back. */
	uint64_t (*now_ms)(void *context);
	void *context;
};

#define ETCH_TIME_CHALLENGE_SIZE 16

/** Two readings of the device's clock can be compared only if they are of the same kind. */
enum etch_clock_kind {
	ETCH_CLOCK_UPTIME = 0,
	ETCH_CLOCK_COUNTER = 1,  /**< It runs through deep sleep, and does not know the date. */
	ETCH_CLOCK_CALENDAR = 2, /**< It runs through deep sleep, and gives Unix time. */
};

/** One moment, by the relay's clock and by the device's own. Neither is trusted alone. */
struct etch_signed_time {
	uint64_t relay_ms;
	const uint8_t *signature; /**< 65 bytes. */
	uint64_t device_ms;       /**< Never corrected by the relay's time. */
	enum etch_clock_kind clock;
};

struct etch_entropy {
	/** Returns 0 or a negative errno. */
	int (*fill)(void *context, uint8_t *out, size_t size);
	void *context;
	/** False where the bytes can be predicted, as on QEMU. */
	bool genuine;
};

/** A few small, secret items that outlive a restart. */
struct etch_vault {
	/**
	 * Returns the size, -ENOENT only if the item certainly is not there, -EMSGSIZE if it does
	 * not fit, -EBADMSG if it is damaged, or another errno.
	 */
	int (*get)(void *context, uint8_t *out, size_t capacity, uint8_t item);
	/** Durable on return. A power cut leaves the old value or the new. */
	int (*set)(void *context, uint8_t item, const uint8_t *bytes, size_t size);
	void *context;
	/** Whether a secret storage key or readout protection guards the items. */
	bool secret;
};

/** Vault items from this one up are the key backend's. */
#define ETCH_VAULT_BACKEND_ITEM 16

#endif
