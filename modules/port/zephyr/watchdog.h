/* Restarts the device if work hangs. It is armed only during work, so that idling sets no timer. */
#ifndef ETCH_PORT_WATCHDOG_H
#define ETCH_PORT_WATCHDOG_H

#ifdef CONFIG_ETCH_WATCHDOG

/** Returns what to disarm. */
int etch_watchdog_arm(void);
void etch_watchdog_disarm(int channel);

#else

static inline int etch_watchdog_arm(void)
{
	return 0;
}

static inline void etch_watchdog_disarm(int channel)
{
	(void)channel;
}

#endif

#endif
