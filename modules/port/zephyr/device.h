/* The one notary of this image, for the port's own files. */
#ifndef ETCH_PORT_DEVICE_H
#define ETCH_PORT_DEVICE_H

#include <etch/etch.h>

/** Takes the lock, and gives the notary unless @p out is NULL. Returns 0, -ENODEV or -EDEADLK. */
int etch_device_lock(struct etch_notary **out);
void etch_device_unlock(void);

/** Unlocks after a change that may give the worker something to do. Returns @p result. */
int etch_device_commit(int result);

/** Use it only under the lock. */
const struct etch_signer *etch_device_signer(void);

#endif
