/*
 * Zephyr's flash driver for the STM32WB fails while any error flag is set, even that for a bit
 * which ECC has corrected, and it clears none. These wrappers clear them, as ST's HAL does.
 */
#include <errno.h>

#include <soc.h>
#include <zephyr/device.h>

enum {
	WORD_SIZE = 8,
	TRIES = 3,
};

int __real_flash_stm32_write_range(const struct device *flash, unsigned int offset,
				   const void *bytes, unsigned int size);

/* Returns the errors of the last operation. A flag is cleared by writing 1 to it. */
static uint32_t clear_flags(void)
{
	uint32_t errors = FLASH->SR & FLASH_FLAG_SR_ERRORS;

	FLASH->SR = errors;
	FLASH->ECCR = (FLASH->ECCR & FLASH_ECCR_ECCCIE) | FLASH_ECCR_ECCC;
	return errors & ~FLASH_FLAG_OPTVERR;
}

int __wrap_flash_stm32_check_status(const struct device *flash)
{
	return clear_flags() == 0 ? 0 : -EIO;
}

/* The driver also checks before each word, in a call that the linker cannot wrap. */
static int write_word(const struct device *flash, unsigned int offset, const uint8_t *bytes)
{
	int tries = 0;
	int error;

	do {
		(void)clear_flags();
		error = __real_flash_stm32_write_range(flash, offset, bytes, WORD_SIZE);
	} while (error != 0 && (FLASH->ECCR & FLASH_ECCR_ECCC) != 0 && ++tries < TRIES);
	return error;
}

int __wrap_flash_stm32_write_range(const struct device *flash, unsigned int offset,
				   const void *bytes, unsigned int size)
{
	int error = 0;

	for (unsigned int done = 0; error == 0 && done < size; done += WORD_SIZE) {
		error = write_word(flash, offset + done, (const uint8_t *)bytes + done);
	}
	return error;
}
