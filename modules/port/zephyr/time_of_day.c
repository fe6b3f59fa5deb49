/* For gmtime_r(). */
#undef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L

#include "time_of_day.h"

#include "device.h"

#include <stddef.h>
#include <string.h>
#include <time.h>

#include <zephyr/sys/clock.h>

#ifdef CONFIG_ETCH_TIME_RTC

#include <zephyr/drivers/rtc.h>
#include <zephyr/sys/timeutil.h>

/* 1 January 2000, the earliest date that every RTC takes. Etch knows that it is not the time. */
#define COUNTER_START_MS 946684800000ULL

static const struct device *const rtc = DEVICE_DT_GET(DT_ALIAS(rtc));

static int write_clock(uint64_t time_ms)
{
	time_t seconds = (time_t)(time_ms / MSEC_PER_SEC);
	struct rtc_time time = {0};
	struct tm parts;

	if (!device_is_ready(rtc)) {
		return -EIO;
	}
	if (gmtime_r(&seconds, &parts) == NULL) {
		return -EINVAL;
	}
	/* The two start alike, but a C library's struct may be the longer. */
	memcpy(&time, &parts, offsetof(struct rtc_time, tm_nsec));
	return rtc_set_time(rtc, &time);
}

static int read_clock(uint64_t *time_ms)
{
	struct rtc_time time = {0};
	int error = device_is_ready(rtc) ? rtc_get_time(rtc, &time) : -EIO;

	/* An RTC that was never set does not run. Once it does, the relay can say how far off it
	 * is. */
	if (error == -ENODATA) {
		*time_ms = COUNTER_START_MS;
		return write_clock(COUNTER_START_MS);
	}
	RETURN_IF_ERROR(error);
	*time_ms = timeutil_timegm64(rtc_time_to_tm(&time)) * MSEC_PER_SEC +
		   time.tm_nsec / NSEC_PER_MSEC;
	return 0;
}

#elif defined(CONFIG_ETCH_TIME_SYSTEM_CLOCK)

static int write_clock(uint64_t time_ms)
{
	struct timespec time = {.tv_sec = (time_t)(time_ms / MSEC_PER_SEC),
				.tv_nsec = (long)(time_ms % MSEC_PER_SEC * NSEC_PER_MSEC)};

	return sys_clock_settime(SYS_CLOCK_REALTIME, &time);
}

static int read_clock(uint64_t *time_ms)
{
	struct timespec time;

	RETURN_IF_ERROR(sys_clock_gettime(SYS_CLOCK_REALTIME, &time));
	*time_ms = (uint64_t)time.tv_sec * MSEC_PER_SEC + time.tv_nsec / NSEC_PER_MSEC;

	/* Until it is set it is only the uptime, which does not run through deep sleep. */
	return *time_ms >= ETCH_CALENDAR_MIN_MS ? 0 : -ENODATA;
}

#else

static int write_clock(uint64_t time_ms)
{
	return 0;
}

static int read_clock(uint64_t *time_ms)
{
	return -ENODATA;
}

#endif

void etch_time_of_day_read(void)
{
	uint64_t time_ms = 0;

	if (read_clock(&time_ms) == 0) {
		(void)etch_notary_set_time(etch_device_notary(), time_ms, ETCH_TIME_APPLICATION);
	}
}

int etch_set_time(uint64_t time_ms, enum etch_time_source source)
{
	RETURN_IF_ERROR(etch_device_lock());

	int error = etch_notary_set_time(etch_device_notary(), time_ms, source);

	return etch_device_commit(error == 0 ? write_clock(time_ms) : error);
}
