/* CRC-32, as zlib computes it. */
#ifndef ETCH_CRC32_H
#define ETCH_CRC32_H

#include <stddef.h>
#include <stdint.h>

/** Continues from @p crc, which is 0 at the start. */
uint32_t etch_crc32(uint32_t crc, const uint8_t *bytes, size_t size);

#endif
