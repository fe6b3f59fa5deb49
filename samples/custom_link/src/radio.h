/* A radio that carries 51 bytes at a time. Here it is UDP datagrams to gateway.mjs. */
#ifndef RADIO_H
#define RADIO_H

#include <stddef.h>
#include <stdint.h>

#define RADIO_PACKET_SIZE 51

/** Returns once `etch gateway` has said where the gateway is. */
int radio_join(void);

/** It may be lost. */
void radio_send(const uint8_t *packet, size_t size);

/** Returns the size of a packet, or 0 if none came in time. A negative wait is for ever. */
size_t radio_receive(uint8_t packet[RADIO_PACKET_SIZE], int32_t wait_ms);

/** Ends the wait in radio_receive(), from any thread. */
void radio_wake(void *unused);

#endif
