/* Etch's thread: keeps the link as the application wants it, and backs off after a failure. */
#ifndef ETCH_PORT_WORKER_H
#define ETCH_PORT_WORKER_H

#include <stdbool.h>

int etch_worker_start(void);
void etch_worker_wake(void);

/** Opens the link afresh, at once, because a setting has changed. */
void etch_worker_reconnect(void);

/** If the link is down, the worker tries it as soon as it next wakes. */
void etch_worker_skip_backoff(void);

/* What the worker asks of upload.c, and tells it. */
bool etch_upload_wants_link(void);
void etch_upload_set_settled(void);
void etch_upload_set_link_closed(bool closed);

#endif
