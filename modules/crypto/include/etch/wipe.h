#ifndef ETCH_WIPE_H
#define ETCH_WIPE_H

#include <stddef.h>

/** Zeroes a secret, even where the compiler can see that nothing reads it again. */
void etch_wipe(void *secret, size_t size);

#endif
