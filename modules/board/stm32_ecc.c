#include <etch/ecc.h>

#include <soc.h>
#include <zephyr/arch/arm/nmi.h>
#include <zephyr/init.h>
#include <zephyr/sys/barrier.h>
#include <zephyr/sys/reboot.h>

static volatile uint32_t errors;

/* Zephyr's own handler would hang here, at every boot. */
static void on_nmi(void)
{
	if ((FLASH->ECCR & FLASH_ECCR_ECCD) == 0) {
		sys_reboot(SYS_REBOOT_COLD);
	}
	FLASH->ECCR |= FLASH_ECCR_ECCD;
	errors++;
}

uint32_t etch_ecc_errors(void)
{
	/* Lets the interrupt from the last read arrive first. */
	barrier_dsync_fence_full();
	barrier_isync_fence_full();
	return errors;
}

static int catch_ecc_errors(void)
{
	z_arm_nmi_set_handler(on_nmi);
	return 0;
}

SYS_INIT(catch_ecc_errors, PRE_KERNEL_2, 0);
