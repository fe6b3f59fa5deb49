#include "secure_clock.h"

#include "etch_partition_config.h"
#include "tfm_hal_device_header.h"

#define PERIOD_CYCLES (SysTick_LOAD_RELOAD_Msk + 1)
#define RUNNING       (SysTick_CTRL_ENABLE_Msk | SysTick_CTRL_TICKINT_Msk | SysTick_CTRL_CLKSOURCE_Msk)

/* Over ten years at 160 MHz; a wrap would only stop the refill until the next boot. */
static volatile uint32_t periods;

void SysTick_Handler(void);

void SysTick_Handler(void)
{
	periods++;
}

static uint64_t now_ms(void *context)
{
	(void)context;
	/* ST's HAL polls this timer too. It copes with any period, but may set its own again. */
	if ((SysTick->CTRL & RUNNING) != RUNNING || SysTick->LOAD != PERIOD_CYCLES - 1) {
		SysTick->CTRL = 0;
		SysTick->LOAD = PERIOD_CYCLES - 1;
		SysTick->VAL = 0;
		/* Below TF-M's faults and calls, above all that non-secure code can mask. */
		NVIC_SetPriority(SysTick_IRQn, 1);
		SysTick->CTRL = RUNNING;
	}
	return (uint64_t)periods * PERIOD_CYCLES / (ETCH_CORE_MHZ * 1000U);
}

const struct etch_clock etch_secure_clock = {.now_ms = now_ms};
