#include "update.h"

#include <zephyr/dfu/mcuboot.h>
#include <zephyr/init.h>
#include <zephyr/kernel.h>
#include <zephyr/logging/log.h>
#include <zephyr/sys/reboot.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

static bool on_trial;

/* MCUboot puts the old image back when it finds this one unconfirmed. */
static void end_trial(struct k_timer *timer)
{
	sys_reboot(SYS_REBOOT_COLD);
}

static K_TIMER_DEFINE(trial, end_trial, NULL);

void etch_update_confirm(void)
{
	if (!on_trial) {
		return;
	}

	int error = boot_write_img_confirmed();

	on_trial = false;
	if (error == 0) {
		k_timer_stop(&trial);
		LOG_INF("Reached the relay: this image is confirmed");
	} else {
		LOG_ERR("Cannot confirm this image: %d", error);
	}
}

/* Before main(), so that an image that never gets as far as etch_init() is reverted too. */
static int start_trial(void)
{
	on_trial = !boot_is_img_confirmed();
	if (on_trial) {
		LOG_INF("This image is on trial until it reaches the relay");
		k_timer_start(&trial, K_SECONDS(CONFIG_ETCH_UPDATE_TRIAL_S), K_NO_WAIT);
	}
	return 0;
}

SYS_INIT(start_trial, APPLICATION, CONFIG_APPLICATION_INIT_PRIORITY);
