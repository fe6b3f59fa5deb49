/*
 * The passphrase lock, with CONFIG_ETCH_PASSPHRASE. Both calls take seconds by design, and may
 * fail as those of etch.h do.
 */
#ifndef ETCH_ZEPHYR_PASSPHRASE_H
#define ETCH_ZEPHYR_PASSPHRASE_H

#include <etch/key.h>

#define ETCH_PASSPHRASE_MIN 12
#define ETCH_PASSPHRASE_MAX 128

/**
 * Sets the passphrase for good. No key can be made until then.
 *
 * @retval -EINVAL Its size is out of range.
 * @retval -EEXIST There is a passphrase.
 * @retval -EPERM  The device has a key from an image without the lock.
 */
int etch_passphrase_set(const void *passphrase, size_t size);

/**
 * Lets the key sign until the next restart.
 *
 * @retval -EACCES  The passphrase is wrong.
 * @retval -ENOENT  None is set.
 * @retval -ENOTSUP This image lacks the function, or the memory, that it was set with.
 */
int etch_unlock(const void *passphrase, size_t size);

/* For Etch itself. */

/** Where other keys go to be locked too. Use it only under the device's lock. */
const struct etch_vault *etch_passphrase_vault(void);

#endif
