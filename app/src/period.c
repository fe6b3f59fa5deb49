#include "period.h"

#include <etch/shell.h>

#include <zephyr/kernel.h>
#include <zephyr/settings/settings.h>

#define SETTING      "app/v1/period"
#define PERIOD_MAX_S 604800

static uint32_t period_s = CONFIG_APP_SAMPLE_PERIOD_S;
static K_SEM_DEFINE(due, 0, 1);

static void on_timer(struct k_timer *unused)
{
	k_sem_give(&due);
}

static K_TIMER_DEFINE(timer, on_timer, NULL);

void period_start(void)
{
	(void)settings_load_one(SETTING, &period_s, sizeof(period_s));
	k_timer_stop(&timer);
	if (period_s > 0) {
		k_timer_start(&timer, K_SECONDS(period_s), K_SECONDS(period_s));
	}
}

void period_wait(void)
{
	k_sem_take(&due, K_FOREVER);
}

#ifdef CONFIG_ETCH_SHELL
static int period(const struct shell *shell, size_t argc, char **argv)
{
	uint32_t seconds;

	if (argc == 1) {
		shell_print(shell, "ok period=%u", period_s);
		return 0;
	}
	if (etch_shell_check_unlocked(shell) != 0) {
		return -EACCES;
	}
	if (argc != 2 || !etch_shell_number(&seconds, argv[1], PERIOD_MAX_S)) {
		return etch_shell_answer(
			shell, -EINVAL,
			"usage: period <seconds, 0 to " STRINGIFY(PERIOD_MAX_S) ">");
	}

	int error = settings_save_one(SETTING, &seconds, sizeof(seconds));

	period_start();
	return etch_shell_answer(shell, error, "cannot store the period");
}

SHELL_SUBCMD_ADD((etch), period, NULL, "[seconds]: time between readings, 0 for none", period, 0,
		 0);
#endif
