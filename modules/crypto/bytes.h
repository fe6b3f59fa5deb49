/* Words to and from bytes at any alignment. Each is one or two instructions where it can be. */
#ifndef ETCH_CRYPTO_BYTES_H
#define ETCH_CRYPTO_BYTES_H

#include "secret.h"

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Etch needs a little-endian CPU");

/* Not memcpy, which stays a call in a freestanding build. */
struct __attribute__((packed, may_alias)) unaligned {
	uint32_t word;
};

INLINE uint32_t load_le32(const uint8_t *bytes)
{
	return ((const struct unaligned *)bytes)->word;
}

INLINE uint32_t load_be32(const uint8_t *bytes)
{
#if CPU_RV32 /* It has no instruction that swaps bytes, and takes them one by one anyway. */
	return (uint32_t)bytes[0] << 24 | opaque(bytes[1]) << 16 | bytes[2] << 8 | bytes[3];
#else
	return __builtin_bswap32(load_le32(bytes));
#endif
}

INLINE uint64_t load_le64(const uint8_t *bytes)
{
	return load_le32(bytes) | (uint64_t)load_le32(&bytes[4]) << 32;
}

INLINE void store_le32(uint8_t *bytes, uint32_t word)
{
	((struct unaligned *)bytes)->word = word;
}

INLINE void store_be32(uint8_t *bytes, uint32_t word)
{
#if CPU_RV32
	bytes[0] = (uint8_t)(word >> 24);
	bytes[1] = (uint8_t)opaque(word >> 16);
	bytes[2] = (uint8_t)(word >> 8);
	bytes[3] = (uint8_t)word;
#else
	store_le32(bytes, __builtin_bswap32(word));
#endif
}

INLINE void store_le64(uint8_t *bytes, uint64_t word)
{
	store_le32(bytes, (uint32_t)word);
	store_le32(&bytes[4], (uint32_t)(word >> 32));
}

INLINE uint32_t rotate_right32(uint32_t word, unsigned int count)
{
	return word >> count | word << (-count & 31);
}

INLINE uint64_t rotate_left64(uint64_t word, unsigned int count)
{
	return word << count | word >> (-count & 63);
}

#endif
