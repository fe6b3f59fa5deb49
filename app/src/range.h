/* The stored range of temperatures, which `etch range` sets. */
#ifndef APP_RANGE_H
#define APP_RANGE_H

#include <stdbool.h>
#include <stdint.h>

void range_load(void);

/** Whether this reading is the first of a run outside the range. */
bool range_begins_excursion(int32_t millicelsius);

#endif
