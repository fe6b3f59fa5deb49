/* The batch hash and its provider, as Kconfig chose them. */
#ifndef ETCH_ZEPHYR_HASHER_H
#define ETCH_ZEPHYR_HASHER_H

#include <etch/hash.h>

/** Never NULL. Any thread may use the result; a provider that is not ready fails each digest. */
const struct etch_hasher *etch_zephyr_hasher(void);

#endif
