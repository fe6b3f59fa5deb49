#include "watchdog.h"

#include <zephyr/init.h>
#include <zephyr/logging/log.h>
#include <zephyr/task_wdt/task_wdt.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

int etch_watchdog_arm(void)
{
	int channel = task_wdt_add(CONFIG_ETCH_WATCHDOG_TIMEOUT_S * MSEC_PER_SEC, NULL, NULL);

	if (channel < 0) {
		LOG_ERR("No watchdog channel is free: raise CONFIG_TASK_WDT_CHANNELS");
	}
	return channel;
}

void etch_watchdog_disarm(int channel)
{
	task_wdt_delete(channel);
}

#ifdef CONFIG_ETCH_WATCHDOG_INIT
static int start_watchdog(void)
{
	return task_wdt_init(COND_CODE_1(CONFIG_TASK_WDT_HW_FALLBACK,
					 (DEVICE_DT_GET(DT_ALIAS(watchdog0))), (NULL)));
}

SYS_INIT(start_watchdog, APPLICATION, CONFIG_APPLICATION_INIT_PRIORITY);
#endif
