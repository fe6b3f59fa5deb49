/* The clock that CONFIG_ETCH_TIME_* chooses. */
#ifndef ETCH_PORT_TIME_OF_DAY_H
#define ETCH_PORT_TIME_OF_DAY_H

/** Gives the notary that clock's time, if there is one. Call it under the lock. */
void etch_time_of_day_read(void);

#endif
