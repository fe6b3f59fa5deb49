/* What etch_upload() waits to be told. */
#ifndef ETCH_PORT_UPLOAD_H
#define ETCH_PORT_UPLOAD_H

#include <stdbool.h>

void etch_upload_set_settled(void);
void etch_upload_set_link_closed(bool closed);

#endif
