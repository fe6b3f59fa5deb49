/* Puts the portable notary behind a lock. Nobody holds that lock while using the network. */
#include "device.h"
#include "claim.h"
#include "exchange.h"
#include "firmware.h"
#include "partition.h"
#include "store.h"
#include "time_of_day.h"
#include "watchdog.h"

#include <etch/console.h>
#include <etch/zephyr_hasher.h>
#include <etch/zephyr_signer.h>

#include <zephyr/logging/log.h>

LOG_MODULE_REGISTER(etch, CONFIG_ETCH_LOG_LEVEL);

#define HAS_CALLS FIXED_PARTITION_EXISTS(etch_calls_partition)

static K_MUTEX_DEFINE(mutex);
static k_tid_t holder;
static int watch;
static bool running;

static struct etch_notary notary;
static struct etch_signer signer;
static struct etch_slot slots[CONFIG_ETCH_SLOTS];
static struct etch_storage readings;
static struct etch_storage pending;
static struct etch_storage calls;

static struct etch_notary_config config = {
	.signer = &signer,
	.clock = &etch_zephyr_clock,
	.entropy = &etch_zephyr_entropy,
	.readings = &readings,
	.pending = &pending,
	.calls = HAS_CALLS ? &calls : NULL,
	.slots = slots,
	.slot_count = ARRAY_SIZE(slots),
	.batch_size = CONFIG_ETCH_BATCH_SIZE,
	.batch_age_ms = CONFIG_ETCH_BATCH_AGE_S * MSEC_PER_SEC,
	.window = CONFIG_ETCH_WINDOW,
};

static int take_lock(void)
{
	/* Zephyr's mutexes nest, but the notary must not be entered twice. */
	if (k_is_in_isr() || holder == k_current_get()) {
		return -EDEADLK;
	}
	k_mutex_lock(&mutex, K_FOREVER);
	holder = k_current_get();
	watch = etch_watchdog_arm();
	return 0;
}

void etch_device_unlock(void)
{
	etch_watchdog_disarm(watch);
	holder = NULL;
	k_mutex_unlock(&mutex);
}

int etch_device_lock(void)
{
	RETURN_IF_ERROR(take_lock());
	if (!running) {
		etch_device_unlock();
		return -ENODEV;
	}
	return 0;
}

int etch_device_commit(int result)
{
	etch_device_unlock();
	etch_exchange_wake();
	return result;
}

struct etch_notary *etch_device_notary(void)
{
	return &notary;
}

const struct etch_signer *etch_device_signer(void)
{
	return &signer;
}

static int open_storage(void)
{
	RETURN_IF_ERROR(etch_store_open());
	RETURN_IF_ERROR(
		etch_partition_open(&readings, FIXED_PARTITION_ID(etch_readings_partition)));
	RETURN_IF_ERROR(etch_partition_open(&pending, FIXED_PARTITION_ID(etch_pending_partition)));
#if HAS_CALLS
	RETURN_IF_ERROR(etch_partition_open(&calls, FIXED_PARTITION_ID(etch_calls_partition)));
#endif
	return etch_claim_journal(&readings, &pending, config.calls);
}

static int failed(int error, const char *reason)
{
	LOG_ERR("Cannot start (%d): %s", error, reason);
	return error;
}

typedef int (*notary_opener)(struct etch_notary *notary, const struct etch_notary_config *config);

static int open_device(notary_opener open_notary)
{
	int error = open_storage();

	if (error != 0) {
		return failed(error, "a flash partition is not usable");
	}
	error = etch_zephyr_signer_open(&signer);
	if (error != 0) {
		return failed(error, "the key backend is not ready");
	}
	config.firmware = etch_firmware_identify();
	config.hasher = etch_zephyr_hasher();
	error = open_notary(&notary, &config);
	if (error != 0) {
		/* Without a log, the linker can then drop the console's text. */
		return IS_ENABLED(CONFIG_LOG) ? failed(error, etch_console_explain_open(error))
					      : error;
	}
	etch_time_of_day_read();
	error = etch_exchange_open();
	return error != 0 ? failed(error, "the link is not ready") : 0;
}

static int start(notary_opener open_notary, etch_event_handler on_event, void *context)
{
	int error = take_lock();

	if (error != 0) {
		return error;
	}
	if (running) {
		error = -EALREADY;
	} else {
		config.on_event = on_event;
		config.event_context = context;
		error = open_device(open_notary);
		running = error == 0;
	}
	etch_device_unlock();
	return error;
}

int etch_init(etch_event_handler on_event, void *context)
{
	return start(etch_notary_open, on_event, context);
}

int etch_resume(etch_event_handler on_event, void *context)
{
	return start(etch_notary_resume, on_event, context);
}

int etch_suspend(void)
{
	RETURN_IF_ERROR(etch_device_lock());

	/* The application may have set its clock since Etch last looked. */
	etch_time_of_day_read();
	if (notary.clock.rtc_source == 0) {
		LOG_WRN("No time was given, so the next wake is a restart and earns no refill");
	}

	int error = etch_notary_suspend(&notary);

	etch_device_unlock();
	return error;
}
