#include "meter.h"

#include <stdio.h>

#define CALIBRATION_LOOPS 500000
#define STACK_WORDS       2048
#define PAINT             0xa5c3a5c3

#ifdef __riscv
#define COUNT_DOWN "1: addi %0, %0, -1; bnez %0, 1b"
#define READ_SP    "mv %0, sp"

static void start_clock(void)
{
}

static uint32_t read_clock(void)
{
	uint32_t retired;

	__asm__ volatile(".option arch, +zicsr; rdinstret %0" : "=r"(retired));
	return retired;
}
#else
#define COUNT_DOWN ".syntax unified; 1: subs %0, #1; bne 1b"
#define READ_SP    "mov %0, sp"

/* The CMSDK timer, which counts down. Armv8-M boots secure, and sees it at its secure alias. */
#if defined(__ARM_ARCH) && __ARM_ARCH >= 8
#define TIMER_ADDRESS 0x50000000
#else
#define TIMER_ADDRESS 0x40000000
#endif

static volatile struct {
	uint32_t control, value, reload;
} *const timer = (volatile void *)TIMER_ADDRESS;

static void start_clock(void)
{
	timer->reload = UINT32_MAX;
	timer->control = 1;
}

static uint32_t read_clock(void)
{
	return ~timer->value;
}
#endif

static struct meter calibration;

void meter_start(struct meter *meter)
{
	meter->started = read_clock();
}

void meter_stop(struct meter *meter)
{
	meter->ticks += read_clock() - meter->started;
}

/* Times a known number of instructions, since the boards' clocks differ. */
__attribute__((constructor)) static void calibrate(void)
{
	uint32_t loops = CALIBRATION_LOOPS;

	start_clock();
	meter_start(&calibration);
	__asm__ volatile(COUNT_DOWN : "+r"(loops) : : "cc");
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

	__asm__ volatile(READ_SP : "=r"(top));
	for (int i = 1; i <= STACK_WORDS; i++) {
		top[-i] = PAINT;
	}
	call();
	while (top[-depth] == PAINT) {
		depth--;
	}
	printf("# stack %s %d\n", operation, 4 * depth);
}
