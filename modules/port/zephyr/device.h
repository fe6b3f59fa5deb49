/* The one notary of this image, for the port's own files. */
#ifndef ETCH_PORT_DEVICE_H
#define ETCH_PORT_DEVICE_H

#include <etch/error.h>
#include <etch/etch.h>
#include <etch/notary.h>

/** Returns 0, -ENODEV or -EDEADLK. */
int etch_device_lock(void);
void etch_device_unlock(void);

/** Unlocks after a change that may give the link something to do. Returns @p result. */
int etch_device_commit(int result);

/* Use these only under the lock. */
struct etch_notary *etch_device_notary(void);
const struct etch_signer *etch_device_signer(void);

#endif
