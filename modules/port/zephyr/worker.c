#include "worker.h"

#include "transport.h"
#include "upload.h"
#include "watchdog.h"

#include <etch/error.h>
#include <etch/link.h>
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

static uint8_t message[ETCH_MESSAGE_MAX];
static atomic_t reconnect;
static atomic_t link_up;

static void wake(void *unused)
{
	k_sem_give(&woken);
	if (atomic_get(&link_up)) {
		etch_transport_wake();
	}
}

void etch_worker_reconnect(void)
{
	atomic_set(&reconnect, true);
	wake(NULL);
}

void etch_worker_skip_backoff(void)
{
	if (!atomic_get(&link_up)) {
		atomic_set(&reconnect, true);
	}
}

static bool keeps_link(void)
{
	return etch_link_is_wanted() && !atomic_get(&reconnect);
}

/* Takes in at most one message, then sends at most one: neither direction starves the other. */
static int exchange(int32_t *wait_ms)
{
	int received = etch_transport_receive(message);

	if (received < 0) {
		return received;
	}
	if (received > 0) {
		RETURN_IF_ERROR(etch_link_receive(message, received));
	}

	int size = etch_link_next(message, sizeof(message), wait_ms);

	if (received > 0) {
		*wait_ms = 0;
	}
	return size > 0 ? etch_transport_send(message, size) : size;
}

static int serve_link(void)
{
	/* The broker's mutual TLS, or the cable, says who is at each end. */
	static const struct etch_link_profile profile = {.packet_size = ETCH_MESSAGE_MAX,
							 .is_authenticated = true};

	RETURN_IF_ERROR(etch_link_up(&profile));
	while (keeps_link()) {
		int32_t wait_ms;
		int watch = etch_watchdog_arm();
		int error = exchange(&wait_ms);

		etch_watchdog_disarm(watch);
		if (error != 0) {
			return error;
		}
		if (wait_ms != 0) {
			RETURN_IF_ERROR(etch_transport_wait(wait_ms));
		}
	}
	return 0;
}

/* One connection from start to end. Returns 0 if the application ended it. */
static int run_link(const uint8_t address[ETCH_ADDRESS_SIZE], uint32_t *backoff_ms)
{
	int watch = etch_watchdog_arm();
	int error = etch_transport_open(address);

	etch_watchdog_disarm(watch);
	if (error != 0) {
		return error;
	}

	int64_t opened_ms = k_uptime_get();

	LOG_INF("Link up");
	atomic_set(&link_up, true);
	error = serve_link();
	atomic_set(&link_up, false);

	watch = etch_watchdog_arm();
	etch_transport_close(error == 0);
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
	int32_t wait_ms = SYS_FOREVER_MS;

	(void)etch_link_next(message, sizeof(message), &wait_ms);

	k_timepoint_t due = sys_timepoint_calc(SYS_TIMEOUT_MS(wait_ms));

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
		if (!etch_link_is_wanted() || etch_identity(&identity) != 0) {
			backoff_ms = BACKOFF_MIN_MS;
			wait_offline(sys_timepoint_calc(K_FOREVER));
			continue;
		}
		if (atomic_clear(&reconnect)) {
			backoff_ms = BACKOFF_MIN_MS;
		}
		etch_upload_set_link_closed(false);

		int error = run_link(identity.address, &backoff_ms);

		(void)etch_link_down();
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
	RETURN_IF_ERROR(etch_transport_init());
	etch_link_set_wake(wake, NULL);
	k_thread_create(&thread, stack, K_THREAD_STACK_SIZEOF(stack), work, NULL, NULL, NULL,
			CONFIG_ETCH_THREAD_PRIORITY, 0, K_NO_WAIT);
	k_thread_name_set(&thread, "etch");
	return 0;
}
