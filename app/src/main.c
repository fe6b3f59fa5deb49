/* A temperature logger whose readings are notarised. */
#include "period.h"
#include "range.h"
#include "senml.h"
#include "thermometer.h"

#include <etch/etch.h>

#include <zephyr/logging/log.h>

LOG_MODULE_REGISTER(app);

static K_SEM_DEFINE(upload_now, 0, 1);

static void on_event(void *context, const struct etch_event *event)
{
	switch (event->type) {
	case ETCH_EVENT_STATE:
		LOG_INF("State: %s", etch_state_name(event->state));
		break;
	case ETCH_EVENT_FINAL:
		LOG_INF("Final: %u leaves from index %llu", event->count,
			(unsigned long long)event->first);
		break;
	case ETCH_EVENT_REFUSED:
		LOG_WRN("The relay refused nonce %llu for reason %d",
			(unsigned long long)event->nonce, event->reason);
		break;
	case ETCH_EVENT_DAMAGED:
		LOG_ERR("Leaf %llu is damaged", (unsigned long long)event->first);
		break;
	default:
		break;
	}
}

static int take_reading(void)
{
	uint8_t reading[48];
	int32_t millicelsius;
	int error = thermometer_read(&millicelsius);

	if (error != 0) {
		return error;
	}

	int size = senml_encode(reading, sizeof(reading), thermometer_name, "Cel", millicelsius);

	error = size < 0 ? size : etch_record(NULL, reading, size);
	if (error != 0 || !range_begins_excursion(millicelsius)) {
		return error;
	}
	LOG_WRN("Out of range: %d millidegrees", millicelsius);
	k_sem_give(&upload_now);
	return etch_flush();
}

static bool in_service(void)
{
	struct etch_status status;

	return etch_status(&status) == 0 && status.state != ETCH_STATE_UNPROVISIONED &&
	       status.state != ETCH_STATE_RETIRED;
}

#ifndef CONFIG_ETCH_AUTOCONNECT
/* On its own thread, so that a slow network does not delay readings. */
static void upload_regularly(void *unused1, void *unused2, void *unused3)
{
	for (;;) {
		int error = etch_upload(K_MINUTES(10));

		if (error != 0 && error != -ENOENT) {
			LOG_WRN("The upload did not finish (%d); the next one carries on", error);
		}
		k_sem_take(&upload_now, K_SECONDS(CONFIG_APP_UPLOAD_PERIOD_S));
	}
}

K_THREAD_DEFINE(uploader, 1536, upload_regularly, NULL, NULL, NULL, 5, 0, SYS_FOREVER_MS);
#endif

int main(void)
{
	int error = etch_init(on_event, NULL);

	if (error != 0) {
		LOG_ERR("Etch did not start: %d", error);
		return error;
	}
	IF_DISABLED(CONFIG_ETCH_AUTOCONNECT, (k_thread_start(uploader);))
	range_load();
	period_start();
	for (;;) {
		period_wait();
		error = in_service() ? take_reading() : 0;
		if (error != 0) {
			LOG_WRN("A reading was not recorded: %d", error);
		}
	}
}
