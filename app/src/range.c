#include "range.h"

#include <etch/shell.h>

#include <zephyr/settings/settings.h>

#define SETTING                 "app/v1/range"
#define DEGREES_MAX             1000
/* A temperature that hovers at a limit must not cost a transaction for each reading. */
#define HYSTERESIS_MILLICELSIUS 500

static struct range {
	int32_t low;
	int32_t high;
} degrees = {-DEGREES_MAX, DEGREES_MAX};

static bool in_excursion;

void range_load(void)
{
	(void)settings_load_one(SETTING, &degrees, sizeof(degrees));
	in_excursion = false;
}

bool range_begins_excursion(int32_t millicelsius)
{
	bool was_in_excursion = in_excursion;
	int32_t margin = in_excursion ? HYSTERESIS_MILLICELSIUS : 0;

	in_excursion =
		!IN_RANGE(millicelsius, degrees.low * 1000 + margin, degrees.high * 1000 - margin);
	return in_excursion && !was_in_excursion;
}

#ifdef CONFIG_ETCH_SHELL
static bool parse_degrees(int32_t *out, const char *text)
{
	int error = 0;
	long value = shell_strtol(text, 10, &error);

	*out = (int32_t)value;
	return error == 0 && IN_RANGE(value, -DEGREES_MAX, DEGREES_MAX);
}

static int range(const struct shell *shell, size_t argc, char **argv)
{
	struct range wanted;

	if (argc == 1) {
		shell_print(shell, "ok low=%d high=%d", degrees.low, degrees.high);
		return 0;
	}
	if (etch_shell_check_unlocked(shell) != 0) {
		return -EACCES;
	}
	if (argc != 3 || !parse_degrees(&wanted.low, argv[1]) ||
	    !parse_degrees(&wanted.high, argv[2]) || wanted.low >= wanted.high) {
		return etch_shell_answer(shell, -EINVAL,
					 "usage: range <low> <high>, in whole degrees Celsius");
	}

	int error = settings_save_one(SETTING, &wanted, sizeof(wanted));

	range_load();
	return etch_shell_answer(shell, error, "cannot store the range");
}

SHELL_SUBCMD_ADD((etch), range, NULL, "[<low> <high>]: upload at once outside these degrees", range,
		 0, 0);
#endif
