/* What etch_upload() waits to be told, and its hold on the link. */
#ifndef ETCH_PORT_UPLOAD_H
#define ETCH_PORT_UPLOAD_H

#include <zephyr/kernel.h>

/** Under the lock. @p result is what the upload returns. */
void etch_upload_finish(int result);
void etch_upload_set_link_closed(bool closed);

/** Has the link wanted until the release. That waits for Etch's thread to close it, if it will. */
void etch_upload_hold_link(void);
void etch_upload_release_link(k_timeout_t timeout);

#endif
