/* The board's ambient sensor, or else the chip's own, or else a simulated one. */
#include "thermometer.h"

#include <stdlib.h>
#include <zephyr/drivers/sensor.h>

#if DT_NODE_HAS_STATUS_OKAY(DT_ALIAS(ambient_temp0))

#define SENSOR  DEVICE_DT_GET(DT_ALIAS(ambient_temp0))
#define CHANNEL SENSOR_CHAN_AMBIENT_TEMP
const char thermometer_name[] = "temp";

#elif DT_NODE_HAS_STATUS_OKAY(DT_ALIAS(die_temp0))

#define SENSOR  DEVICE_DT_GET(DT_ALIAS(die_temp0))
#define CHANNEL SENSOR_CHAN_DIE_TEMP
const char thermometer_name[] = "die";

#elif defined(CONFIG_APP_SIMULATED_SENSOR)

#define SENSOR  DEVICE_GET(simulated)
#define CHANNEL SENSOR_CHAN_AMBIENT_TEMP
const char thermometer_name[] = "simulated";

static int samples;

static int fetch(const struct device *device, enum sensor_channel channel)
{
	samples = (samples + 1) % 80;
	return 0;
}

/* Falls from 23 to 19 degrees and rises again, a tenth at a time. */
static int get(const struct device *device, enum sensor_channel channel, struct sensor_value *out)
{
	return sensor_value_from_milli(out, 19000 + 100 * abs(samples - 40));
}

static DEVICE_API(sensor, simulated_api) = {.sample_fetch = fetch, .channel_get = get};
DEVICE_DEFINE(simulated, "simulated", NULL, NULL, NULL, NULL, POST_KERNEL,
	      CONFIG_SENSOR_INIT_PRIORITY, &simulated_api);

#else

/* No device is ready, so every reading fails, and nothing is recorded. */
#define SENSOR  NULL
#define CHANNEL SENSOR_CHAN_AMBIENT_TEMP
const char thermometer_name[] = "none";

#endif

int thermometer_read(int32_t *millicelsius)
{
	struct sensor_value value;
	const struct device *sensor = SENSOR;
	int error = device_is_ready(sensor) ? sensor_sample_fetch(sensor) : -ENODEV;

	if (error == 0) {
		error = sensor_channel_get(sensor, CHANNEL, &value);
	}
	if (error == 0) {
		*millicelsius = (int32_t)sensor_value_to_milli(&value);
	}
	return error;
}
