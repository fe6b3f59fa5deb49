/* Restarts the board before the tests run. One setting tells the next boot how far this one got. */
#include "watchdog.h"

#include "selftest.h"

#include <zephyr/settings/settings.h>

#define SETTING "etch-selftest/progress"
#define RUN     STRINGIFY(TC_RUNID) __DATE__ __TIME__

enum stage {
	UNTRIED,
	FED,
	STARVED,
	SURVIVED_STARVING,
};

static struct progress {
	/** What an earlier, interrupted run left does not count. */
	char run[sizeof(RUN)];
	uint8_t first_sample[SAMPLE_SIZE];
	uint8_t stage;
} progress;
static bool repeats;
static int settings_error;

bool repeats_last_boot(void)
{
	return repeats;
}

#ifdef CONFIG_ETCH_WATCHDOG_HARDWARE
/* The watchdog's clock may run at half its nominal rate. */
#define LONGEST_TIMEOUT_MS (2 * CONFIG_ETCH_WATCHDOG_HARDWARE_TIMEOUT_MS + MSEC_PER_SEC)

static bool enter(enum stage stage)
{
	progress.stage = stage;
	settings_error = settings_save_one(SETTING, &progress, sizeof(progress));
	return settings_error == 0;
}

static void try_watchdog(void)
{
	TC_PRINT("Idling for %d s, which must not restart the board\n", LONGEST_TIMEOUT_MS / 1000);
	if (!enter(FED)) {
		return;
	}
	k_msleep(LONGEST_TIMEOUT_MS);

	TC_PRINT("No longer feeding the watchdog, which must restart the board\n");
	if (!enter(STARVED)) {
		return;
	}
	k_timer_stop(&etch_watchdog_feeder);
	k_msleep(LONGEST_TIMEOUT_MS);
	progress.stage = SURVIVED_STARVING;
}
#endif

void test_main(void)
{
	struct progress fresh = {.run = RUN};

	(void)draw_sample(fresh.first_sample);
	settings_error = settings_subsys_init();
	if (settings_load_one(SETTING, &progress, sizeof(progress)) == sizeof(progress) &&
	    memcmp(progress.run, fresh.run, sizeof(fresh.run)) == 0) {
		repeats = memcmp(progress.first_sample, fresh.first_sample, SAMPLE_SIZE) == 0;
	} else {
		progress = fresh;
		IF_ENABLED(CONFIG_ETCH_WATCHDOG_HARDWARE, (try_watchdog();))
	}
	(void)settings_delete(SETTING);
	ztest_run_all(NULL, false, 1, 1);
	ztest_verify_all_test_suites_ran();
}

ZTEST(selftest, test_watchdog)
{
	zassert_true(IS_ENABLED(CONFIG_ETCH_WATCHDOG_HARDWARE), "the board has no watchdog0");
	zassert_ok(settings_error, "the settings cannot be written");
	zassert_not_equal(progress.stage, FED, "the board restarted while the watchdog was fed");
	zassert_equal(progress.stage, STARVED, "the watchdog did not restart the board");
}
