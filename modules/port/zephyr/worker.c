#include "worker.h"

#include "device.h"
#include "link.h"
#include "update.h"
#include "watchdog.h"

#include <etch/zephyr_signer.h>
#ifdef CONFIG_ETCH_SAWTOOTH
#include <etch/zephyr_sawtooth.h>
#endif

#include <zephyr/logging/log.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

#define BACKOFF_MIN_MS MSEC_PER_SEC
#define BACKOFF_MAX_MS (CONFIG_ETCH_BACKOFF_MAX_S * MSEC_PER_SEC)
/* A link that fails sooner than this has not proved itself, and the back-off goes on growing. */
#define STABLE_MS      (60 * MSEC_PER_SEC)

#define UPLOAD_SETTLED BIT(0)
#define LINK_CLOSED    BIT(1)

static K_THREAD_STACK_DEFINE(stack, CONFIG_ETCH_THREAD_STACK_SIZE);
static struct k_thread thread;
static K_SEM_DEFINE(woken, 0, 1);
static K_EVENT_DEFINE(progress);
static K_MUTEX_DEFINE(one_upload);

static atomic_t connected = ATOMIC_INIT(IS_ENABLED(CONFIG_ETCH_AUTOCONNECT));
static atomic_t uploading;
static atomic_t reconnect;
static atomic_t link_up;

static uint8_t message[ETCH_MESSAGE_MAX];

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

void etch_connect(void)
{
	atomic_set(&connected, true);
	etch_worker_wake();
}

void etch_disconnect(void)
{
	atomic_set(&connected, false);
	etch_worker_wake();
}

static bool link_wanted(void)
{
	return atomic_get(&connected) || atomic_get(&uploading);
}

static bool undisturbed(void)
{
	return link_wanted() && !atomic_get(&reconnect);
}

static int begin_upload(void)
{
	struct etch_notary *notary;
	int error = etch_device_lock(&notary);

	if (error != 0) {
		return error;
	}
	if (etch_notary_identity(notary) == NULL) {
		return etch_device_commit(-ENOENT);
	}
	etch_notary_flush(notary);
	/* Under the lock, so that news from before this flush cannot end the wait. */
	k_event_clear(&progress, UPLOAD_SETTLED);
	atomic_set(&uploading, true);
	if (!atomic_get(&link_up)) {
		atomic_set(&reconnect, true);
	}
	return etch_device_commit(0);
}

int etch_upload(k_timeout_t timeout)
{
	k_timepoint_t end = sys_timepoint_calc(timeout);
	struct etch_status status;
	/* Refuses an event handler, before it can wait for an upload that waits for it. */
	int error = etch_status(&status);

	if (error != 0) {
		return error;
	}
	if (k_mutex_lock(&one_upload, timeout) != 0) {
		return -ETIMEDOUT;
	}
	error = begin_upload();
	if (error == 0) {
		if (!k_event_wait(&progress, UPLOAD_SETTLED, false, sys_timepoint_timeout(end))) {
			error = -ETIMEDOUT;
		}
		atomic_set(&uploading, false);
		etch_worker_wake();
		if (!link_wanted()) {
			k_event_wait(&progress, LINK_CLOSED, false, sys_timepoint_timeout(end));
		}
	}
	k_mutex_unlock(&one_upload);
	return error;
}

/* The worker runs only after etch_init(), and never within a handler, so this cannot fail. */
static struct etch_notary *lock_notary(void)
{
	struct etch_notary *notary;

	(void)etch_device_lock(&notary);
	return notary;
}

static int begin_link_work(void)
{
	etch_device_reserve_crypto();
	return etch_watchdog_arm();
}

static void end_link_work(int watch)
{
	etch_watchdog_disarm(watch);
	etch_device_release_crypto();
}

static void set_link(bool up)
{
	atomic_set(&link_up, up);
	etch_notary_set_link(lock_notary(), up);
	etch_device_unlock();
}

/* Takes in at most one message, then sends at most one: neither direction starves the other. */
static int exchange(uint64_t *wake_ms)
{
	struct etch_status status;
	int received = etch_link_receive(message);

	if (received < 0) {
		return received;
	}

	struct etch_notary *notary = lock_notary();

	if (received > 0) {
		etch_notary_receive(notary, message, received);
		IF_ENABLED(CONFIG_ETCH_SAWTOOTH, (etch_sawtooth_take(notary, message, received);))
	}

	size_t size = etch_notary_step(notary, message, wake_ms);

	etch_notary_status(notary, &status);
	IF_ENABLED(CONFIG_ETCH_SAWTOOTH,
		   (size = etch_sawtooth_next(message, wake_ms, &status.settled, size);))
	if (size == 0 && status.settled) {
		k_event_post(&progress, UPLOAD_SETTLED);
	}
	etch_device_unlock();

	if (status.settled || status.state == ETCH_STATE_READY) {
		etch_update_confirm();
	}
	if (received > 0 || size > 0) {
		*wake_ms = 0;
	}
	return size > 0 ? etch_link_send(message, size) : 0;
}

static int ms_until(uint64_t wake_ms)
{
	uint64_t now_ms = etch_zephyr_clock.now_ms(etch_zephyr_clock.context);

	if (wake_ms == ETCH_NEVER) {
		return SYS_FOREVER_MS;
	}
	return wake_ms > now_ms ? (int)MIN(wake_ms - now_ms, INT32_MAX) : 0;
}

static int converse(void)
{
	while (undisturbed()) {
		uint64_t wake_ms;
		int watch = begin_link_work();
		int error = exchange(&wake_ms);

		end_link_work(watch);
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
	int watch = begin_link_work();
	int error = etch_link_open(address);

	end_link_work(watch);
	if (error != 0) {
		return error;
	}

	int64_t opened_ms = k_uptime_get();

	LOG_INF("Link up");
	set_link(true);
	error = converse();
	set_link(false);

	watch = begin_link_work();
	etch_link_close(error == 0);
	end_link_work(watch);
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

/* With the link down the notary sends nothing, but it may have a fault to recover from. */
static void doze(k_timepoint_t end)
{
	uint64_t wake_ms;

	(void)etch_notary_step(lock_notary(), message, &wake_ms);
	etch_device_unlock();

	int timeout_ms = ms_until(wake_ms);
	k_timepoint_t due = sys_timepoint_calc(SYS_TIMEOUT_MS(timeout_ms));

	k_sem_take(&woken, sys_timepoint_timeout(sys_timepoint_cmp(due, end) < 0 ? due : end));
}

static void rest(k_timeout_t timeout)
{
	k_timepoint_t end = sys_timepoint_calc(timeout);

	while (undisturbed() && !sys_timepoint_expired(end)) {
		doze(end);
	}
}

static void work(void *unused1, void *unused2, void *unused3)
{
	static struct etch_identity identity;
	uint32_t backoff_ms = BACKOFF_MIN_MS;

	for (;;) {
		if (!link_wanted() || etch_identity(&identity) != 0) {
			backoff_ms = BACKOFF_MIN_MS;
			doze(sys_timepoint_calc(K_FOREVER));
			continue;
		}
		if (atomic_clear(&reconnect)) {
			backoff_ms = BACKOFF_MIN_MS;
		}
		k_event_clear(&progress, LINK_CLOSED);

		int error = run_link(identity.address, &backoff_ms);

		k_event_post(&progress, LINK_CLOSED);
		if (error == -EDESTADDRREQ) {
			rest(K_FOREVER);
		} else if (error != 0) {
			uint32_t delay_ms = jitter(backoff_ms);

			LOG_WRN("Link failed (%d); next try in %u ms", error, delay_ms);
			backoff_ms = MIN(2 * backoff_ms, BACKOFF_MAX_MS);
			rest(K_MSEC(delay_ms));
		}
	}
}

int etch_worker_start(void)
{
	int error = etch_link_init();

	if (error == 0) {
		k_thread_create(&thread, stack, K_THREAD_STACK_SIZEOF(stack), work, NULL, NULL,
				NULL, CONFIG_ETCH_THREAD_PRIORITY, 0, K_NO_WAIT);
		k_thread_name_set(&thread, "etch");
	}
	return error;
}
