/* The stored sampling period, which `etch period` sets. */
#ifndef APP_PERIOD_H
#define APP_PERIOD_H

void period_start(void);

/** Sleeps until the next reading is due. */
void period_wait(void);

#endif
