#ifndef ETCH_PORT_EXCHANGE_H
#define ETCH_PORT_EXCHANGE_H

#include <etch/notary.h>

#include <zephyr/sys/slist.h>

/** Lets an optional part share the link. These are called under the device's lock. */
struct etch_exchange_hook {
	sys_snode_t node;
	void (*receive)(const struct etch_notary *notary, const uint8_t *message, size_t size);
	/** Returns the size of a message to send, or 0. It may bring @p wake_ms forward. */
	size_t (*step)(uint8_t message[ETCH_MESSAGE_MAX], uint64_t *wake_ms);
	/** Until this is true, etch_upload() goes on waiting. */
	bool (*is_settled)(void);
	/** May be NULL. */
	void (*on_link_up)(void);
};

/** Call it before etch_init(), from SYS_INIT(). */
void etch_exchange_add_hook(struct etch_exchange_hook *hook);

/** Once the notary is open. Starts Etch's thread, if it has one. */
int etch_exchange_open(void);

/** Under the lock: whether there is a reason to bring the link up. */
bool etch_exchange_has_purpose(void);

/** Tells whoever drives the link that there may be work. */
void etch_exchange_wake(void);

#endif
