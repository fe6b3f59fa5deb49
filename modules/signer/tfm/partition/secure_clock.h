/*
 * Running time that non-secure code can slow but not advance: core cycles, counted by the secure
 * SysTick, which it cannot reach, and read as if the core always ran at its fastest.
 */
#ifndef ETCH_SECURE_CLOCK_H
#define ETCH_SECURE_CLOCK_H

#include <etch/services.h>

/** Starts counting when it is first read. */
extern const struct etch_clock etch_secure_clock;

#endif
