/*
 * A logger for which each wake is a new process, so that only its flash outlasts a sleep. The
 * environment stands in for the hardware: RTC_S is the RTC's time, and WOKE the reset cause. It
 * also says what to do: POLICY and PORT provision, READING records, and UPLOAD uploads.
 */
#undef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L

#include "meter.h"

#include <etch/etch.h>
#include <etch/hex.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <nsi_host_trampolines.h>
#include <nsi_main.h>
#include <zephyr/drivers/rtc.h>

static bool link_came_up;

static void on_event(void *context, const struct etch_event *event)
{
	link_came_up |= event->type == ETCH_EVENT_STATE && event->state != ETCH_STATE_OFFLINE;
}

static void must(int error, const char *what)
{
	if (error != 0) {
		printk("%s failed: %d\n", what, error);
		nsi_exit(1);
	}
}

static void restore_rtc(const char *seconds)
{
	time_t now = (time_t)strtoll(seconds, NULL, 10);
	struct rtc_time time = {0};
	struct tm parts;

	memcpy(&time, gmtime_r(&now, &parts), offsetof(struct rtc_time, tm_nsec));
	must(rtc_set_time(DEVICE_DT_GET(DT_ALIAS(rtc)), &time), "rtc_set_time");
}

static void provision(const char *hex, const char *port)
{
	static uint8_t policy[ETCH_POLICY_SIZE_MAX];

	must(etch_provision(policy, etch_hex_decode(policy, sizeof(policy), hex)),
	     "etch_provision");
	must(etch_set_broker("127.0.0.1", (uint16_t)strtol(port, NULL, 10)), "etch_set_broker");
}

static void report(int uploaded)
{
	const char *result = uploaded == 0 ? "done" : strerror(-uploaded);
	struct etch_status status;
	struct etch_identity identity;
	char address[ETCH_ADDRESS_TEXT_SIZE];

	if (uploaded == -EAGAIN) {
		result = "over budget";
	}
	must(etch_status(&status), "etch_status");
	must(etch_identity(&identity), "etch_identity");
	etch_address_format(address, identity.address);
	printk("{\"address\": \"%s\", \"recorded\": %u, \"final\": %u, \"nonce\": %u, ", address,
	       (uint32_t)status.recorded, (uint32_t)status.final, (uint32_t)status.next_nonce);
	printk("\"upload\": \"%s\", \"connected\": %d, ", result, link_came_up);
	printk("\"flashRead\": %u, \"journalRead\": %u, \"curveOperations\": %u}\n",
	       meter_flash_bytes_read(), meter_journal_bytes_read(), meter_curve_operations());
}

int main(void)
{
	const char *policy = nsi_host_getenv("POLICY");
	const char *reading = nsi_host_getenv("READING");
	const char *seconds = nsi_host_getenv("RTC_S");

	if (seconds != NULL) {
		restore_rtc(seconds);
	}
	must(nsi_host_getenv("WOKE") != NULL ? etch_resume(on_event, NULL)
					     : etch_init(on_event, NULL),
	     "starting");
	if (policy != NULL) {
		provision(policy, nsi_host_getenv("PORT"));
	}
	if (reading != NULL) {
		must(etch_record(NULL, reading, strlen(reading)), "etch_record");
	}

	int uploaded = nsi_host_getenv("UPLOAD") != NULL ? etch_upload(K_MINUTES(2)) : 0;

	must(etch_suspend(), "etch_suspend");
	report(uploaded);
	nsi_exit(0);
	return 0;
}
