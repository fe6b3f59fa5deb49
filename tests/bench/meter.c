#include "meter.h"

#include <stdio.h>

/* The CMSDK timer, which counts down. Armv8-M boots secure, and sees it at its secure alias. */
#if defined(__ARM_ARCH) && __ARM_ARCH >= 8
#define TIMER_ADDRESS 0x50000000
#else
#define TIMER_ADDRESS 0x40000000
#endif

#define CALIBRATION_LOOPS 500000
#define STACK_WORDS       2048
#define PAINT             0xa5c3a5c3

static volatile struct {
	uint32_t control, value, reload;
} *const timer = (volatile void *)TIMER_ADDRESS;

static struct meter calibration;

void meter_start(struct meter *meter)
{
	meter->started = timer->value;
}

void meter_stop(struct meter *meter)
{
	meter->ticks += meter->started - timer->value;
}

/* Times a known number of instructions, since the boards' clocks differ. */
__attribute__((constructor)) static void calibrate(void)
{
	uint32_t loops = CALIBRATION_LOOPS;

	timer->reload = UINT32_MAX;
	timer->control = 1;
	meter_start(&calibration);
	__asm__ volatile("1: subs %0, #1; bne 1b" : "+r"(loops) : : "cc");
	meter_stop(&calibration);
}

void meter_report(const struct meter *meter, const char *operation, uint32_t count)
{
	uint64_t instructions = (uint64_t)meter->ticks * 2 * CALIBRATION_LOOPS / calibration.ticks;

	printf("# instructions %s %lu\n", operation, (unsigned long)(instructions / count));
}

void meter_stack(const char *operation, void (*call)(void))
{
	volatile uint32_t *top;
	int depth = STACK_WORDS;

	__asm__ volatile("mov %0, sp" : "=r"(top));
	for (int i = 1; i <= STACK_WORDS; i++) {
		top[-i] = PAINT;
	}
	call();
	while (top[-depth] == PAINT) {
		depth--;
	}
	printf("# stack %s %d\n", operation, 4 * depth);
}
