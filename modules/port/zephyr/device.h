/* The one notary of this image, for the port's own files. */
#ifndef ETCH_PORT_DEVICE_H
#define ETCH_PORT_DEVICE_H

#include <etch/etch.h>
#include <etch/notary.h>

/** Takes the lock, and gives the notary unless @p out is NULL. Returns 0, -ENODEV or -EDEADLK. */
int etch_device_lock(struct etch_notary **out);

/** The same, for work that uses the signer or PSA. With TLS, it may wait for the network. */
int etch_device_lock_for_crypto(struct etch_notary **out);
void etch_device_unlock(void);

/** Mbed TLS has no locks of its own, so the worker reserves it while it uses the link. */
void etch_device_reserve_crypto(void);
void etch_device_release_crypto(void);

/** Unlocks after a change that may give the worker something to do. Returns @p result. */
int etch_device_commit(int result);

/** Use it only under the lock. */
const struct etch_signer *etch_device_signer(void);

#endif
