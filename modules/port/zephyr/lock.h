#ifndef ETCH_PORT_LOCK_H
#define ETCH_PORT_LOCK_H

#include <stdbool.h>

bool etch_is_locked(void);

/** True once locked, and in a production image from the moment that it may hold a key. */
bool etch_hides_memory(void);

#endif
