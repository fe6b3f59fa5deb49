/* Sawtooth's IntKey family: named integers. */
#ifndef ETCH_INTKEY_H
#define ETCH_INTKEY_H

#include <etch/sawtooth_batch.h>

#define ETCH_INTKEY_NAME_MAX    20
#define ETCH_INTKEY_PAYLOAD_MAX (27 + ETCH_INTKEY_NAME_MAX)

/**
 * @p verb is "set", "inc" or "dec". @p out points into @p payload.
 *
 * @retval -EINVAL No such verb, or the name is not 1 to 20 characters of printable ASCII.
 */
int etch_intkey_tx(struct etch_sawtooth_tx *out, uint8_t payload[ETCH_INTKEY_PAYLOAD_MAX],
		   const char *verb, const char *name, uint32_t value);

#endif
