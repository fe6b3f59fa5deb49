/* A new image stays on trial until it has reached the relay. */
#ifndef ETCH_PORT_UPDATE_H
#define ETCH_PORT_UPDATE_H

#include <stdbool.h>

#ifdef CONFIG_ETCH_UPDATE
bool etch_update_is_on_trial(void);
void etch_update_confirm(void);
#else
static inline bool etch_update_is_on_trial(void)
{
	return false;
}

static inline void etch_update_confirm(void)
{
}
#endif

#endif
