/* Where the emulator keeps flash, the tests run on the boot after the one that provisioned. */
#include "device.h"
#include "etch_test.h"

#include <zephyr/sys/reboot.h>

static bool found_provisioned;

/* If the key does not survive, this repeats until Twister gives up. */
static int reboot_if_blank(void)
{
	found_provisioned = !device_restart();
	if (!found_provisioned) {
		sys_reboot(SYS_REBOOT_COLD);
	}
	return 0;
}

SYS_INIT(reboot_if_blank, APPLICATION, 98);

TEST_SUITE(reboot);

TEST(reboot, the_key_outlives_it)
{
	CHECK(found_provisioned);
}
