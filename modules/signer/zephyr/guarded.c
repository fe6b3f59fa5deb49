/* The signer for backends whose policy is enforced in this image. */
#include <etch/zephyr_signer.h>

#include <etch/error.h>
#include <etch/guard.h>

#include <zephyr/kernel.h>

#if defined(CONFIG_FLASH_STM32_READOUT_PROTECTION) && defined(CONFIG_FLASH_EX_OP_ENABLED)

#include <zephyr/drivers/flash/stm32_flash_api_extensions.h>

static bool readout_is_protected(void)
{
	struct flash_stm32_ex_op_rdp level = {0};

	return flash_ex_op(DEVICE_DT_GET(DT_CHOSEN(zephyr_flash_controller)), FLASH_STM32_EX_OP_RDP,
			   0, &level) == 0 &&
	       level.enable;
}

#elif defined(CONFIG_SOC_SERIES_NRF52X)

#include <soc.h>

/* This one value locks every revision of the chip, whatever the firmware does at boot. */
static bool readout_is_protected(void)
{
	uint32_t port = NRF_UICR->APPROTECT & UICR_APPROTECT_PALL_Msk;

	return port == UICR_APPROTECT_PALL_Enabled ||
	       IS_ENABLED(CONFIG_ETCH_SIGNER_READOUT_PROTECTED);
}

#else

static bool readout_is_protected(void)
{
	return IS_ENABLED(CONFIG_ETCH_SIGNER_READOUT_PROTECTED);
}

#endif

int etch_zephyr_vault_open(struct etch_vault *out)
{
	return etch_storage_vault_open(out, readout_is_protected());
}

int etch_zephyr_signer_open(struct etch_signer *out)
{
	static struct etch_vault vault;
	static struct etch_guard guard;
	struct etch_guard_config config = {
		.vault = &vault,
		.clock = &etch_zephyr_clock,
		.entropy = &etch_zephyr_entropy,
	};

	RETURN_IF_ERROR(etch_zephyr_vault_open(&vault));
	RETURN_IF_ERROR(IS_ENABLED(CONFIG_ETCH_SIGNER_KEY_WRAPPER)
				? etch_zephyr_wrapped_key_open(&config.key, &vault, config.entropy)
				: etch_zephyr_key_open(&config.key, &vault, config.entropy));
	etch_guard_open(&guard, out, &config);
	return 0;
}
