/* The devicetree's etch,stm32-pka node. */
#define DT_DRV_COMPAT etch_stm32_pka

#include <etch/stm32_pka.h>

#include "pka_registers.h"

#include <zephyr/drivers/clock_control.h>
#include <zephyr/drivers/clock_control/stm32_clock_control.h>
#include <zephyr/drivers/reset.h>
#include <zephyr/kernel.h>
#include <zephyr/pm/policy.h>

#include <soc.h>
#include <stm32_hsem.h>
#include <stm32_ll_pka.h>

#define SAME_PLACE(ours, theirs)                                                                   \
	BUILD_ASSERT(OURS(ours) == PKA_RAM_OFFSET + 4 * PKA_ECDSA_SIGN_##theirs)
#define SAME_EVENT(ours, theirs)                                                                   \
	BUILD_ASSERT((ours) == PKA_CR_##theirs##IE && (ours) == PKA_SR_##theirs##F &&              \
		     (ours) == PKA_CLRFR_##theirs##FC)

#ifdef PKA_SR_INITOK
#define VERSION    ETCH_PKA_V2
#define OURS(name) V2_##name
SAME_PLACE(B, IN_B_COEFF);
SAME_EVENT(EVENT_OPERATION_ERROR, OPERR);
BUILD_ASSERT(STATUS_READY == PKA_SR_INITOK);
BUILD_ASSERT(DT_NODE_HAS_STATUS_OKAY(DT_NODELABEL(rng)),
	     "This PKA draws on the RNG, so enable the rng node.");
#else
#define VERSION    ETCH_PKA_V1
#define OURS(name) V1_##name
#endif

SAME_PLACE(N_BITS, IN_ORDER_NB_BITS);
SAME_PLACE(P_BITS, IN_MOD_NB_BITS);
SAME_PLACE(A_SIGN, IN_A_COEFF_SIGN);
SAME_PLACE(A, IN_A_COEFF);
SAME_PLACE(P, IN_MOD_GF);
SAME_PLACE(NONCE, IN_K);
SAME_PLACE(G_X, IN_INITIAL_POINT_X);
SAME_PLACE(G_Y, IN_INITIAL_POINT_Y);
SAME_PLACE(DIGEST, IN_HASH_E);
SAME_PLACE(KEY, IN_PRIVATE_KEY_D);
SAME_PLACE(N, IN_ORDER_N);
SAME_PLACE(RESULT, OUT_ERROR);
SAME_PLACE(R, OUT_SIGNATURE_R);
SAME_PLACE(S, OUT_SIGNATURE_S);
SAME_PLACE(POINT_X, OUT_FINAL_POINT_X);
SAME_PLACE(POINT_Y, OUT_FINAL_POINT_Y);
SAME_EVENT(EVENT_DONE, PROCEND);
SAME_EVENT(EVENT_RAM_ERROR, RAMERR);
SAME_EVENT(EVENT_ADDRESS_ERROR, ADDRERR);
BUILD_ASSERT(OURS(RAM_END) == sizeof(PKA_TypeDef));
BUILD_ASSERT(RAM_START == offsetof(PKA_TypeDef, RAM));
BUILD_ASSERT(REG_CONTROL == offsetof(PKA_TypeDef, CR));
BUILD_ASSERT(REG_STATUS == offsetof(PKA_TypeDef, SR));
BUILD_ASSERT(REG_CLEAR == offsetof(PKA_TypeDef, CLRFR));
BUILD_ASSERT(CONTROL_ENABLE == PKA_CR_EN && CONTROL_START == PKA_CR_START);
BUILD_ASSERT(CONTROL_SIGN == LL_PKA_MODE_ECDSA_SIGNATURE << PKA_CR_MODE_Pos);
BUILD_ASSERT(STATUS_BUSY == PKA_SR_BUSY);
BUILD_ASSERT(DT_INST_REG_ADDR(0) == PKA_BASE && DT_INST_IRQN(0) == PKA_IRQn,
	     "The etch,stm32-pka node's address or interrupt is not this chip's.");

/* How soon the RNG's clock is started again, if Zephyr's entropy driver stops it. */
#define RNG_CHECK_MS 2

static const struct device *const rcc = DEVICE_DT_GET(STM32_CLOCK_CONTROL_NODE);
static const struct reset_dt_spec reset = RESET_DT_SPEC_INST_GET(0);
static struct stm32_pclken clocks[] = STM32_DT_INST_CLOCKS(0);
static K_SEM_DEFINE(interrupted, 0, 1);

/* v2 stalls without this clock, and the entropy driver stops it each time its pool is full. */
static void start_rng_clock(void)
{
#ifdef PKA_SR_INITOK
	static struct stm32_pclken rng_clocks[] = STM32_DT_CLOCKS(DT_NODELABEL(rng));

	(void)clock_control_on(rcc, rng_clocks);
#endif
}

static void on_interrupt(const void *unused)
{
	/* The line stays high until the thread has read the flags. */
	irq_disable(DT_INST_IRQN(0));
	k_sem_give(&interrupted);
}

static void wait(void *context, uint32_t limit_ms)
{
	k_timepoint_t end = sys_timepoint_calc(K_MSEC(limit_ms));
	k_timeout_t slice = K_MSEC(VERSION == ETCH_PKA_V2 ? RNG_CHECK_MS : limit_ms);

	k_sem_reset(&interrupted);
	NVIC_ClearPendingIRQ(DT_INST_IRQN(0));
	irq_enable(DT_INST_IRQN(0));
	do {
		start_rng_clock();
	} while (k_sem_take(&interrupted, slice) != 0 && !sys_timepoint_expired(end));
	irq_disable(DT_INST_IRQN(0));
}

static void release(void *context)
{
	(void)clock_control_off(rcc, clocks);
	pm_policy_state_lock_put(PM_STATE_SUSPEND_TO_RAM, PM_ALL_SUBSTATES);
	pm_policy_state_lock_put(PM_STATE_SUSPEND_TO_IDLE, PM_ALL_SUBSTATES);
	z_stm32_hsem_unlock(CFG_HW_PKA_SEMID);
}

static int acquire(void *context)
{
	k_timepoint_t end = sys_timepoint_calc(K_SECONDS(1));

	/* On a WB, the radio's core uses the PKA too. */
	while (z_stm32_hsem_try_lock(CFG_HW_PKA_SEMID) != 0) {
		if (sys_timepoint_expired(end)) {
			return -EBUSY;
		}
		k_msleep(1);
	}
	/* The stop modes would halt the peripheral while the thread sleeps. */
	pm_policy_state_lock_get(PM_STATE_SUSPEND_TO_IDLE, PM_ALL_SUBSTATES);
	pm_policy_state_lock_get(PM_STATE_SUSPEND_TO_RAM, PM_ALL_SUBSTATES);
	start_rng_clock();
	if (clock_control_on(rcc, clocks) != 0 || reset_line_toggle_dt(&reset) != 0) {
		release(context);
		return -ENODEV;
	}
	return 0;
}

const struct etch_pka_bus *etch_zephyr_pka_bus(void)
{
	static const struct etch_pka_bus bus = {
		.version = VERSION,
		.registers = {etch_mapped_read, etch_mapped_write, (void *)DT_INST_REG_ADDR(0)},
		.acquire = acquire,
		.release = release,
		.wait = wait,
	};

	IRQ_CONNECT(DT_INST_IRQN(0), DT_INST_IRQ(0, priority), on_interrupt, NULL, 0);
	return &bus;
}
