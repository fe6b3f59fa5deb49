#include "update.h"

#include <zephyr/dfu/mcuboot.h>
#include <zephyr/init.h>
#include <zephyr/kernel.h>
#include <zephyr/logging/log.h>
#include <zephyr/sys/reboot.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

#define CHECK_TIMEOUT K_SECONDS(30)

static bool on_trial;

static void on_timeout(struct k_timer *timer);
static K_TIMER_DEFINE(trial, on_timeout, NULL);

/* MCUboot puts the old image back when it finds this one unconfirmed. */
static void end_trial(struct k_work *work)
{
	if (!boot_is_img_confirmed()) {
		sys_reboot(SYS_REBOOT_COLD);
	}
	k_timer_stop(&trial);
}

static K_WORK_DEFINE(check, end_trial);

/* Only a thread can read whether someone else confirmed the image. If none does, it has hung. */
static void on_timeout(struct k_timer *timer)
{
	if (k_work_busy_get(&check) != 0) {
		sys_reboot(SYS_REBOOT_COLD);
	}
	k_work_submit(&check);
}

bool etch_update_is_on_trial(void)
{
	return on_trial;
}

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
		k_timer_start(&trial, K_SECONDS(CONFIG_ETCH_UPDATE_TRIAL_S), CHECK_TIMEOUT);
	}
	return 0;
}

SYS_INIT(start_trial, APPLICATION, CONFIG_APPLICATION_INIT_PRIORITY);
