#include "watchdog.h"

#include <zephyr/drivers/watchdog.h>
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

#ifdef CONFIG_ETCH_WATCHDOG_HARDWARE
static const struct device *const hardware = DEVICE_DT_GET(DT_ALIAS(watchdog0));
static int hardware_channel = -ENODEV;

void etch_watchdog_feed(void)
{
	if (hardware_channel >= 0) {
		(void)wdt_feed(hardware, hardware_channel);
	}
}

static void feed_on_time(struct k_timer *timer)
{
	etch_watchdog_feed();
}

K_TIMER_DEFINE(etch_watchdog_feeder, feed_on_time, NULL);

static int start_hardware(void)
{
	const k_timeout_t period = K_MSEC(CONFIG_ETCH_WATCHDOG_FEED_MS);
	const struct wdt_timeout_cfg timeout = {
		.window.max = CONFIG_ETCH_WATCHDOG_HARDWARE_TIMEOUT_MS,
		.flags = WDT_FLAG_RESET_SOC,
	};

	if (device_is_ready(hardware)) {
		hardware_channel = wdt_install_timeout(hardware, &timeout);
	}
	if (hardware_channel < 0) {
		LOG_ERR("The hardware watchdog refuses a timeout of %u ms (%d)", timeout.window.max,
			hardware_channel);
		return hardware_channel;
	}
	k_timer_start(&etch_watchdog_feeder, period, period);

	int error = wdt_setup(hardware, WDT_OPT_PAUSE_HALTED_BY_DBG);

	if (error != 0) {
		LOG_ERR("The hardware watchdog did not start (%d)", error);
	}
	return error;
}

SYS_INIT(start_hardware, APPLICATION, CONFIG_APPLICATION_INIT_PRIORITY);
#endif

#ifdef CONFIG_ETCH_WATCHDOG_INIT
static int start_task_watchdog(void)
{
	return task_wdt_init(NULL);
}

SYS_INIT(start_task_watchdog, APPLICATION, CONFIG_APPLICATION_INIT_PRIORITY);
#endif
