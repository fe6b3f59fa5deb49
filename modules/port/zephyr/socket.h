/* The one connection to the broker, on Zephyr's stack or a modem's. Errors are negative errnos. */
#ifndef ETCH_PORT_SOCKET_H
#define ETCH_PORT_SOCKET_H

#include "broker.h"

int etch_socket_init(void);

/** Any thread may call this, to end etch_socket_sleep() early. Only the worker calls the rest. */
void etch_socket_wake(void);

/** @retval -EDESTADDRREQ A TLS credential is missing. */
int etch_socket_open(const struct etch_broker *broker);
void etch_socket_close(void);

/** Sends all of it. */
int etch_socket_send(const uint8_t *bytes, size_t size);

/** Returns the count, which is 0 at the end of the stream, or -EAGAIN. It never waits. */
int etch_socket_receive(uint8_t *out, size_t capacity);

/** @retval -ETIMEDOUT There is nothing to read by @p end. */
int etch_socket_await(k_timepoint_t end);

/** Returns 0 when there is something to read, at @p end, or after etch_socket_wake(). */
int etch_socket_sleep(k_timepoint_t end);

#endif
