#ifndef APP_SENML_H
#define APP_SENML_H

#include <stddef.h>
#include <stdint.h>

/** Writes a SenML pack in CBOR (RFC 8428) with one record. Returns its size, or -EMSGSIZE. */
int senml_encode(uint8_t *out, size_t capacity, const char *name, const char *unit,
		 int32_t thousandths);

#endif
