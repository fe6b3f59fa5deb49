/* Hexadecimal text. */
#ifndef ETCH_HEX_H
#define ETCH_HEX_H

#include <stddef.h>
#include <stdint.h>

/** Writes 2 * @p size lower-case digits and a NUL. */
void etch_hex_encode(char *out, const uint8_t *bytes, size_t size);

/**
 * Decodes whole bytes, with or without "0x". @p out may be @p text itself.
 *
 * @return The number of bytes, -EINVAL if the text is not hex, or -EMSGSIZE if it does not fit.
 */
int etch_hex_decode(uint8_t *out, size_t capacity, const char *text);

#endif
