/* Measures an operation: in cycles on a board, and in instructions under QEMU. */
#ifndef COMPARISON_METER_H
#define COMPARISON_METER_H

#include <stddef.h>
#include <stdint.h>

struct trial {
	const char *subject;
	const char *operation;
	size_t size;
	unsigned int runs;
	/** Not measured, and may be NULL. Both return 0 or a negative errno. */
	int (*prepare)(const struct trial *trial);
	int (*run)(const struct trial *trial);
	const void *context;
};

void meter_calibrate(void);

/** Prints one line of results. A failure ends the program. */
void meter_measure(const struct trial *trial);

/** Ends the program unless @p error is 0. */
void meter_require(int error, const char *what);

/* What runs between these two is a model of a chip, and does not count. */
void meter_enter_model(void);
void meter_leave_model(uint32_t bus_bytes);

/** Puts the meter between each driver and its model, if it has one. */
void meter_attach_models(void);

/**
 * Finds what the meter adds to a call into a model, from one made through it and the same
 * one made directly.
 */
void meter_calibrate_crossing(void (*metered)(void), void (*direct)(void));

#endif
