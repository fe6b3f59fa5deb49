/* Which firmware is running, for the journal. */
#ifndef ETCH_PORT_FIRMWARE_H
#define ETCH_PORT_FIRMWARE_H

#include <etch/notary.h>

/** From MCUboot's header if there is one, and otherwise from the build. It hashes nothing. */
struct etch_firmware etch_firmware_identify(void);

#endif
