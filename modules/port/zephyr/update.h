/* A new image stays on trial until it has reached the relay. */
#ifndef ETCH_PORT_UPDATE_H
#define ETCH_PORT_UPDATE_H

#ifdef CONFIG_ETCH_UPDATE
void etch_update_confirm(void);
#else
static inline void etch_update_confirm(void)
{
}
#endif

#endif
