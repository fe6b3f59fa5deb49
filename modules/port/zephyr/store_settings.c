#include "store.h"

#include <zephyr/settings/settings.h>

#define CLAIM "etch/v1/claim"

int etch_store_open(void)
{
	return settings_subsys_init();
}

void etch_store_load_claim(void *out, size_t size)
{
	(void)settings_load_one(CLAIM, out, size);
}

int etch_store_save_claim(const void *claim, size_t size)
{
	return settings_save_one(CLAIM, claim, size);
}
