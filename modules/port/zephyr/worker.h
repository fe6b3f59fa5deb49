/* Etch's thread: keeps MQTT or the UART as the application wants it, and backs off on failure. */
#ifndef ETCH_PORT_WORKER_H
#define ETCH_PORT_WORKER_H

int etch_worker_start(void);

/** Opens the link afresh, at once, because a setting has changed. */
void etch_worker_reconnect(void);

/** If the link is down, the worker tries it as soon as it next wakes. */
void etch_worker_skip_backoff(void);

#endif
