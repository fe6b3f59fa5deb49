#ifndef ETCH_CRYPTO_SHA256_BLOCK_H
#define ETCH_CRYPTO_SHA256_BLOCK_H

#include <stdint.h>

#define SHA256_BLOCK_SIZE 64

/* The block may have any alignment. */
void etch_sha256_compress(uint32_t state[8], const uint8_t block[SHA256_BLOCK_SIZE]);

#endif
