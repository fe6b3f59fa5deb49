#include "meter.h"

#include <cmsis_core.h>
#include <zephyr/kernel.h>

#define PAINT             0xa5c3a5c3U
#define CALIBRATION_LOOPS 1000000U
#define CALIBRATION_CALLS 4096U

static struct {
	uint32_t started;
	uint32_t model_entered;
	uint32_t in_models;
	uint32_t crossings;
	uint32_t bus_bytes;
} watch;

/* In ticks of the cycle counter. */
static uint32_t empty_cost;
static uint32_t crossings_cost;
static uint32_t loop_cost;

/* The lowest address touched, or NULL while the stack is not being watched. */
static uint32_t *deepest;

static uint32_t *stack_floor(void)
{
	return (uint32_t *)k_current_get()->stack_info.start;
}

static ALWAYS_INLINE void paint_stack(void)
{
	for (volatile uint32_t *word = stack_floor(); word < (uint32_t *)__get_PSP(); word++) {
		*word = PAINT;
	}
}

static void note_depth(void)
{
	uint32_t *word = stack_floor();

	while (word < deepest && *word == PAINT) {
		word++;
	}
	deepest = word;
}

static void start(void)
{
	memset(&watch, 0, sizeof(watch));
	watch.started = k_cycle_get_32();
}

static uint32_t stop(void)
{
	uint32_t elapsed = k_cycle_get_32() - watch.started - watch.in_models;
	uint32_t overhead =
		empty_cost + (uint64_t)crossings_cost * watch.crossings / CALIBRATION_CALLS;

	return elapsed > overhead ? elapsed - overhead : 0;
}

void meter_enter_model(void)
{
	watch.model_entered = k_cycle_get_32();
	if (deepest != NULL) {
		note_depth();
	}
}

void meter_leave_model(uint32_t bus_bytes)
{
	if (deepest != NULL) {
		paint_stack();
	}
	watch.crossings++;
	watch.bus_bytes += bus_bytes;
	watch.in_models += k_cycle_get_32() - watch.model_entered;
}

static uint32_t time_calls(void (*call)(void))
{
	start();
	for (uint32_t i = 0; i < CALIBRATION_CALLS; i++) {
		call();
	}
	return stop();
}

void meter_calibrate_crossing(void (*metered)(void), void (*direct)(void))
{
	crossings_cost = 0;
	crossings_cost = time_calls(metered) - time_calls(direct);
}

void meter_calibrate(void)
{
	uint32_t loops = CALIBRATION_LOOPS;

	start();
	empty_cost = stop();

	/* QEMU gives each instruction the same time, which two million of them reveal. */
	start();
	__asm__ volatile("1: subs %0, #1\n bne 1b" : "+l"(loops) : : "cc");
	loop_cost = stop();
	printk("comparison unit=%s\n", IS_ENABLED(CONFIG_QEMU_TARGET) ? "instructions" : "cycles");
}

static uint32_t in_units(uint32_t ticks)
{
	return IS_ENABLED(CONFIG_QEMU_TARGET) ? 2ULL * CALIBRATION_LOOPS * ticks / loop_cost
					      : ticks;
}

void meter_require(int error, const char *what)
{
	if (error != 0) {
		printk("comparison failed: %s gave %d\n", what, error);
		printk("PROJECT EXECUTION FAILED\n"); /* Twister stops at this. */
		k_panic();
	}
}

static void prepare(const struct trial *trial)
{
	meter_require(trial->prepare != NULL ? trial->prepare(trial) : 0, trial->operation);
}

/* A run of its own, since watching the stack takes time. It also warms up what starts lazily. */
static size_t measure_stack(const struct trial *trial)
{
	uint32_t *top = (uint32_t *)__get_PSP();

	prepare(trial);
	deepest = top;
	paint_stack();

	int error = trial->run(trial);

	note_depth();

	size_t used = (top - deepest) * sizeof(*top);

	deepest = NULL;
	meter_require(error, trial->operation);
	return used;
}

void meter_measure(const struct trial *trial)
{
	/* What can be done only once is timed. */
	size_t stack = trial->runs > 1 ? measure_stack(trial) : 0;
	uint32_t bus_bytes = 0;

	printk("measured subject=%s operation=%s size=%zu stack=%zu samples=", trial->subject,
	       trial->operation, trial->size, stack);
	for (unsigned int i = 0; i < trial->runs; i++) {
		prepare(trial);
		start();

		int error = trial->run(trial);
		uint32_t ticks = stop();

		meter_require(error, trial->operation);
		bus_bytes += watch.bus_bytes;
		printk("%s%u", i > 0 ? "," : "", in_units(ticks));
	}
	printk(" bus=%u\n", bus_bytes / trial->runs);
}
