/* Counts the instructions of waiting for an accelerator: sleep, interrupt, semaphore, wake. */
#include <zephyr/ztest.h>

#define IRQ   (CONFIG_NUM_IRQS - 1)
#define WAKES 1000
#define LOOPS 500000

static K_SEM_DEFINE(finished, 0, 1);

static void on_interrupt(const void *unused)
{
	k_sem_give(&finished);
}

/* Runs where the idle thread would, and is an accelerator that takes no time. */
static void accelerator(void *unused1, void *unused2, void *unused3)
{
	for (int i = 0; i < WAKES; i++) {
		NVIC_SetPendingIRQ(IRQ);
		__ISB();
	}
}

K_THREAD_DEFINE(hardware, 512, accelerator, NULL, NULL, NULL, K_LOWEST_APPLICATION_THREAD_PRIO, 0,
		SYS_FOREVER_MS);

ZTEST_SUITE(accelerator, NULL, NULL, NULL, NULL, NULL);

ZTEST(accelerator, test_the_model_has_the_cost_of_a_wake)
{
	uint32_t loops = LOOPS;

	IRQ_CONNECT(IRQ, 1, on_interrupt, NULL, 0);
	irq_enable(IRQ);
	k_thread_start(hardware);

	/* QEMU's clock counts instructions, and a known number of them gives its rate. */
	uint32_t start = k_cycle_get_32();

	__asm__ volatile("1: subs %0, #1; bne 1b" : "+r"(loops) : : "cc");

	uint32_t middle = k_cycle_get_32();

	for (int i = 0; i < WAKES; i++) {
		k_sem_take(&finished, K_FOREVER);
	}

	uint64_t cycles = k_cycle_get_32() - middle;
	int instructions = cycles * 2 * LOOPS / (middle - start) / WAKES;

	TC_PRINT("A wake takes %d instructions\n", instructions);
	zassert_within(instructions, MODELLED, MODELLED / 5);
}
