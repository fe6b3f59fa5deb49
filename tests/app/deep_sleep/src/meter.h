/* What this process has cost so far. */
#ifndef METER_H
#define METER_H

#include <stdint.h>

uint32_t meter_flash_bytes_read(void);
uint32_t meter_journal_bytes_read(void);
uint32_t meter_curve_operations(void);

#endif
