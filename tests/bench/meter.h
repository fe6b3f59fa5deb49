/* Counts instructions and stack under `run-qemu --count`, and prints figures for report.py. */
#ifndef METER_H
#define METER_H

#include <stdint.h>

struct meter {
	uint32_t ticks;
	uint32_t started;
};

/* A meter adds up what runs between each start and stop. */
void meter_start(struct meter *meter);
void meter_stop(struct meter *meter);

/* Prints the mean number of instructions for each of @p count operations. */
void meter_report(const struct meter *meter, const char *operation, uint32_t count);

/* Prints how many bytes of stack a call takes. */
void meter_stack(const char *operation, void (*call)(void));

#endif
