/* A flash driver in front of Zephyr's simulator, driven by the rig's power. */
#ifndef CUTTER_H
#define CUTTER_H

#include <zephyr/devicetree.h>

#include <stdint.h>

#define CUTTER_SIZE DT_REG_SIZE(DT_NODELABEL(cutter))

/** The simulator's cells, which a file keeps. Those past CUTTER_SIZE are the test's own. */
uint8_t *cutter_cells(void);

/** The test defines this. */
_Noreturn void cutter_power_failed(void);

#endif
