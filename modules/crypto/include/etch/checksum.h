#ifndef ETCH_CHECKSUM_H
#define ETCH_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

/**
 * Shows damage to something that is kept in RAM. Any change within one word changes it, and zeros
 * do not give zero. It takes constant time, and is as secret as the bytes. It is no hash.
 */
uint32_t etch_checksum(const void *bytes, size_t size);

#endif
