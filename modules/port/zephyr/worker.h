/* Etch's thread: keeps the link as the application wants it, and carries the notary's messages. */
#ifndef ETCH_PORT_WORKER_H
#define ETCH_PORT_WORKER_H

int etch_worker_start(void);
void etch_worker_wake(void);

/** Opens the link afresh, at once, because a setting has changed. */
void etch_worker_reconnect(void);

#endif
