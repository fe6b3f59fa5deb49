/* SHA-512, FIPS 180-4, for public data. */
#ifndef ETCH_SHA512_H
#define ETCH_SHA512_H

#include <stddef.h>
#include <stdint.h>

void etch_sha512(uint8_t out[64], const uint8_t *data, size_t size);

#endif
