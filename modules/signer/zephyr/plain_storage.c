/* The vault as settings in NVS, which has a CRC over each. Only readout protection hides them. */
#include "storage.h"

#include <etch/its_vault.h>

#include <errno.h>

#include <zephyr/settings/settings.h>
#include <zephyr/sys/util.h>

/*
 * The names are those that secure storage gives the same items. An image that has the other kind of
 * storage then finds a key that it cannot read, and does not make a second.
 */
#define NAME "its/0/2e7c40xx"
BUILD_ASSERT(ETCH_ITS_UID_BASE == 0x2e7c4000U);

struct reading {
	uint8_t *out;
	size_t capacity;
	int result;
};

static void name_item(char name[sizeof(NAME)], uint8_t item)
{
	(void)bin2hex(&item, 1, &name[sizeof(NAME) - sizeof("xx")], sizeof("xx"));
}

/* settings_load_one() would not do: it drops the error of a read whose CRC is wrong. */
static int read_item(const char *key, size_t size, settings_read_cb read, void *source,
		     void *context)
{
	struct reading *reading = context;

	if (size > reading->capacity) {
		reading->result = -EMSGSIZE;
	} else if (read(source, reading->out, size) == (ssize_t)size) {
		reading->result = (int)size;
	} else {
		reading->result = -EIO;
	}
	return 0;
}

static int get(void *context, uint8_t *out, size_t capacity, uint8_t item)
{
	struct reading reading = {out, capacity, -ENOENT};
	char name[] = NAME;

	name_item(name, item);
	return settings_load_subtree_direct(name, read_item, &reading) == 0 ? reading.result : -EIO;
}

static int set(void *context, uint8_t item, const uint8_t *bytes, size_t size)
{
	char name[] = NAME;

	name_item(name, item);

	int error = settings_save_one(name, bytes, size);

	return error == 0 || error == -ENOSPC ? error : -EIO;
}

int etch_storage_vault_open(struct etch_vault *out, bool readout_is_protected)
{
	*out = (struct etch_vault){.get = get, .set = set, .secret = readout_is_protected};
	return settings_subsys_init() == 0 ? 0 : -EIO;
}
