#include "worker.h"

#include "device.h"
#include "exchange.h"
#include "link.h"
#include "watchdog.h"

#include <etch/zephyr_signer.h>

#include <zephyr/logging/log.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

#define BACKOFF_MIN_MS MSEC_PER_SEC
#define BACKOFF_MAX_MS (CONFIG_ETCH_BACKOFF_MAX_S * MSEC_PER_SEC)
/* A link that fails sooner than this has not proved itself, and the back-off goes on growing. */
#define STABLE_MS      (60 * MSEC_PER_SEC)

static K_THREAD_STACK_DEFINE(stack, CONFIG_ETCH_THREAD_STACK_SIZE);
static struct k_thread thread;
static K_SEM_DEFINE(woken, 0, 1);

static atomic_t reconnect;
static atomic_t link_up;

void etch_worker_wake(void)
{
	k_sem_give(&woken);
	if (atomic_get(&link_up)) {
		etch_link_wake();
	}
}

void etch_worker_reconnect(void)
{
	atomic_set(&reconnect, true);
	etch_worker_wake();
}

void etch_worker_skip_backoff(void)
{
	if (!atomic_get(&link_up)) {
		atomic_set(&reconnect, true);
	}
}

static bool keeps_link(void)
{
	return etch_upload_wants_link() && !atomic_get(&reconnect);
}

static void set_link(bool up)
{
	atomic_set(&link_up, up);
	etch_exchange_set_link(up);
}

static int ms_until(uint64_t wake_ms)
{
	uint64_t now_ms = etch_zephyr_clock.now_ms(etch_zephyr_clock.context);

	if (wake_ms == ETCH_NEVER) {
		return SYS_FOREVER_MS;
	}
	return wake_ms > now_ms ? (int)MIN(wake_ms - now_ms, INT32_MAX) : 0;
}

static int serve_link(void)
{
	while (keeps_link()) {
		uint64_t wake_ms;
		int watch = etch_watchdog_arm();
		int error = etch_exchange(&wake_ms);

		etch_watchdog_disarm(watch);
		if (error != 0) {
			return error;
		}

		int timeout_ms = ms_until(wake_ms);

		if (timeout_ms != 0) {
			etch_link_wait(timeout_ms);
		}
	}
	return 0;
}

/* One connection from start to end. Returns 0 if the application ended it. */
static int run_link(const uint8_t address[ETCH_ADDRESS_SIZE], uint32_t *backoff_ms)
{
	int watch = etch_watchdog_arm();
	int error = etch_link_open(address);

	etch_watchdog_disarm(watch);
	if (error != 0) {
		return error;
	}

	int64_t opened_ms = k_uptime_get();

	LOG_INF("Link up");
	set_link(true);
	error = serve_link();
	set_link(false);

	watch = etch_watchdog_arm();
	etch_link_close(error == 0);
	etch_watchdog_disarm(watch);
	if (k_uptime_get() - opened_ms >= STABLE_MS) {
		*backoff_ms = BACKOFF_MIN_MS;
	}
	return error;
}

/* From half of the back-off to all of it, so that a fleet does not come back all at once. */
static uint32_t jitter(uint32_t backoff_ms)
{
	uint32_t random = 0;

	(void)etch_zephyr_entropy.fill(etch_zephyr_entropy.context, (uint8_t *)&random,
				       sizeof(random));
	return backoff_ms - random % (backoff_ms / 2);
}

static void wait_offline(k_timepoint_t end)
{
	uint64_t wake_ms;

	etch_exchange_offline(&wake_ms);

	int timeout_ms = ms_until(wake_ms);
	k_timepoint_t due = sys_timepoint_calc(SYS_TIMEOUT_MS(timeout_ms));

	k_sem_take(&woken, sys_timepoint_timeout(sys_timepoint_cmp(due, end) < 0 ? due : end));
}

static void back_off(k_timeout_t timeout)
{
	k_timepoint_t end = sys_timepoint_calc(timeout);

	while (keeps_link() && !sys_timepoint_expired(end)) {
		wait_offline(end);
	}
}

static void work(void *unused1, void *unused2, void *unused3)
{
	static struct etch_identity identity;
	uint32_t backoff_ms = BACKOFF_MIN_MS;

	for (;;) {
		if (!etch_upload_wants_link() || etch_identity(&identity) != 0) {
			backoff_ms = BACKOFF_MIN_MS;
			wait_offline(sys_timepoint_calc(K_FOREVER));
			continue;
		}
		if (atomic_clear(&reconnect)) {
			backoff_ms = BACKOFF_MIN_MS;
		}
		etch_upload_set_link_closed(false);

		int error = run_link(identity.address, &backoff_ms);

		etch_upload_set_link_closed(true);
		if (error == -EDESTADDRREQ) {
			back_off(K_FOREVER);
		} else if (error != 0) {
			uint32_t delay_ms = jitter(backoff_ms);

			LOG_WRN("Link failed (%d); next try in %u ms", error, delay_ms);
			backoff_ms = MIN(2 * backoff_ms, BACKOFF_MAX_MS);
			back_off(K_MSEC(delay_ms));
		}
	}
}

int etch_worker_start(void)
{
	RETURN_IF_ERROR(etch_link_init());
	k_thread_create(&thread, stack, K_THREAD_STACK_SIZEOF(stack), work, NULL, NULL, NULL,
			CONFIG_ETCH_THREAD_PRIORITY, 0, K_NO_WAIT);
	k_thread_name_set(&thread, "etch");
	return 0;
}
