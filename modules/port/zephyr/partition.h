/* A fixed flash partition, internal or external, as the journal's storage. */
#ifndef ETCH_PORT_PARTITION_H
#define ETCH_PORT_PARTITION_H

#include <etch/storage.h>

#include <zephyr/storage/flash_map.h>

/** @retval -EINVAL The partition is not made of whole pages of one size. */
int etch_partition_open(struct etch_storage *out, uint8_t id);

#endif
