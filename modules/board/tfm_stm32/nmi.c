/*
 * An ECC fault raises the NMI on the secure side, whichever side read the flash. ST's handler then
 * edits a frame on the secure stack, where a non-secure read has left none.
 */
#include "tfm_hal_device_header.h"

/* The read returns damaged bytes, which the checksums of the settings reject. */
__attribute__((used)) static void on_non_secure_nmi(void)
{
	if ((FLASH->ECCR & FLASH_ECCR_ECCD) == 0) {
		NVIC_SystemReset();
	}
	FLASH->ECCR |= FLASH_ECCR_ECCD;
}

/* Bit 6 of EXC_RETURN is set if secure code was interrupted. ST's handler needs LR as it is. */
__attribute__((naked)) void NMI_Handler(void)
{
	__asm volatile("tst lr, #0x40\n"
		       "beq.w on_non_secure_nmi\n"
		       "b.w st_nmi_handler\n");
}
