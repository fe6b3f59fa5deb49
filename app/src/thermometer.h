#ifndef APP_THERMOMETER_H
#define APP_THERMOMETER_H

#include <stdint.h>

/** Says what is measured, so that nobody takes a simulated reading for a real one. */
extern const char thermometer_name[];

/** Returns 0 or the sensor driver's error. */
int thermometer_read(int32_t *millicelsius);

#endif
