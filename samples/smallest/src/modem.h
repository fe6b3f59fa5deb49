/* Stands for a modem on the console's UART, which answers each line with one line. */
#ifndef MODEM_H
#define MODEM_H

#include <stddef.h>
#include <stdint.h>

/** Writes a line: the word, a space, and the bytes in hex. */
void modem_write(const char *word, const uint8_t *bytes, size_t size);

/** Reads a line of hex, and returns how many bytes it held. 0 if it is late, too long or not hex.
 */
size_t modem_read(uint8_t *out, size_t capacity, int32_t timeout_ms);

#endif
