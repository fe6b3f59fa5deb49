#ifndef ETCH_SELFTEST_H
#define ETCH_SELFTEST_H

#include <zephyr/ztest.h>

#define SAMPLE_SIZE 16

int draw_sample(uint8_t out[SAMPLE_SIZE]);

/** Whether this boot's first sample equals that of the boot before the watchdog's restart. */
bool repeats_last_boot(void);

#endif
