/*
 * Sawtooth for Zephyr applications, with CONFIG_ETCH_SAWTOOTH. These fail as the calls of
 * sawtooth_client.h and etch.h do.
 */
#ifndef ETCH_ZEPHYR_SAWTOOTH_H
#define ETCH_ZEPHYR_SAWTOOTH_H

#include <etch/sawtooth_batch.h>

/** Makes Sawtooth's own key if there is none, and gives its public half. */
int etch_sawtooth_key(uint8_t out[ETCH_SAWTOOTH_KEY_SIZE]);

/** Signs and stores an IntKey batch. It is sent until the relay gives its verdict. */
int etch_sawtooth_send(const char *verb, const char *name, uint32_t value);

/** Returns the last batch's etch_sawtooth_state, and gives its id. */
int etch_sawtooth_status(uint8_t id[64]);

#endif
