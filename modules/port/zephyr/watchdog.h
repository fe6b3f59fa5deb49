/* Restarts the device if work hangs. It is armed only during work, so that idling sets no timer. */
#ifndef ETCH_PORT_WATCHDOG_H
#define ETCH_PORT_WATCHDOG_H

#include <zephyr/kernel.h>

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

#ifdef CONFIG_ETCH_WATCHDOG_HARDWARE

/** Feeds the hardware watchdog. Whoever stops it has the device restarted. */
extern struct k_timer etch_watchdog_feeder;

void etch_watchdog_feed(void);

#else

static inline void etch_watchdog_feed(void)
{
}

#endif

#endif
