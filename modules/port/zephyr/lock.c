#include "lock.h"

#include <etch/error.h>
#include <etch/etch.h>

#include <zephyr/settings/settings.h>

#define SETTING "etch/v1/locked"

int etch_lock(void)
{
	struct etch_identity identity;

	RETURN_IF_ERROR(etch_identity(&identity));
	return settings_save_one(SETTING, "1", 1);
}

/* A setting that cannot be read counts as the lock. */
bool etch_is_locked(void)
{
	if (settings_subsys_init() != 0) {
		return true;
	}

	ssize_t size = settings_get_val_len(SETTING);

	return size != 0 && size != -ENOENT;
}

bool etch_hides_memory(void)
{
	struct etch_identity identity;

	return (IS_ENABLED(CONFIG_ETCH_PRODUCTION) && etch_identity(&identity) != -ENOENT) ||
	       etch_is_locked();
}
