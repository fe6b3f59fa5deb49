/* Where the port keeps its claim: store_settings.c, or store_plain.c beside the key. */
#ifndef ETCH_PORT_STORE_H
#define ETCH_PORT_STORE_H

#include <stddef.h>

int etch_store_open(void);

/** Leaves @p out as it is if there is no claim yet. */
void etch_store_load_claim(void *out, size_t size);
int etch_store_save_claim(const void *claim, size_t size);

#endif
