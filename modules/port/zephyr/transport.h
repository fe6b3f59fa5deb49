/* What Etch's own thread needs of MQTT or the UART. After an error, it closes and opens again. */
#ifndef ETCH_PORT_TRANSPORT_H
#define ETCH_PORT_TRANSPORT_H

#include <etch/etch.h>
#include <etch/protocol.h>

int etch_transport_init(void);

/** Any thread may call this, to end etch_transport_wait() early. Only the worker calls the rest. */
void etch_transport_wake(void);

/** @retval -EDESTADDRREQ A setting is missing, so there is no point in trying again. */
int etch_transport_open(const uint8_t address[ETCH_ADDRESS_SIZE]);

/** @p healthy is false after an error, when a goodbye would only wait. */
void etch_transport_close(bool healthy);

int etch_transport_send(const uint8_t *message, size_t size);

/** Returns the size of a message, or 0 if none has begun to arrive. */
int etch_transport_receive(uint8_t message[ETCH_MESSAGE_MAX]);

/** Sleeps until etch_transport_receive() may have work. A negative timeout is for ever. */
int etch_transport_wait(int timeout_ms);

#endif
