/* Where the emulator keeps flash, the tests run on the boot after the one that provisioned. */
#include "device.h"
#include "etch_test.h"

#include <zephyr/sys/reboot.h>

static void *reboot_if_blank(void)
{
	if (device_restart()) {
		/* If the key did not survive, this repeats until Twister gives up. */
		TC_PRINT("Provisioned; rebooting\n");
		sys_reboot(SYS_REBOOT_COLD);
	}
	return NULL;
}

/* Suites run in the order of their names. */
ZTEST_SUITE(boot, NULL, reboot_if_blank, NULL, NULL, NULL);

TEST(boot, the_key_outlives_a_reboot)
{
	CHECK(!device_restart());
}
