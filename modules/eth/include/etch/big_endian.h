/* Integers as the chain and the vault hold them. Compilers reduce these to a move and a swap. */
#ifndef ETCH_BIG_ENDIAN_H
#define ETCH_BIG_ENDIAN_H

#include <stdint.h>

static inline __attribute__((always_inline)) uint32_t etch_get_be32(const uint8_t *bytes)
{
	uint32_t word;

	__builtin_memcpy(&word, bytes, sizeof(word));
	return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap32(word) : word;
}

static inline __attribute__((always_inline)) void etch_put_be32(uint8_t *out, uint32_t value)
{
	value = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap32(value) : value;
	__builtin_memcpy(out, &value, sizeof(value));
}

static inline uint64_t etch_get_be64(const uint8_t *bytes)
{
	return (uint64_t)etch_get_be32(bytes) << 32 | etch_get_be32(&bytes[4]);
}

static inline void etch_put_be64(uint8_t *out, uint64_t value)
{
	etch_put_be32(out, (uint32_t)(value >> 32));
	etch_put_be32(&out[4], (uint32_t)value);
}

#endif
