/* Etch writes only to flash that is blank, or that is already its own. */
#ifndef ETCH_PORT_CLAIM_H
#define ETCH_PORT_CLAIM_H

#include <etch/storage.h>

#include <zephyr/storage/flash_map.h>

/** Whether these bytes all have one value, and so hold nothing. */
bool etch_flash_is_blank(const struct flash_area *area, uint32_t offset, uint32_t size);

/**
 * Call before the first write to the journal. @p calls may be NULL.
 *
 * @retval -ENOTEMPTY A partition holds something else.
 */
int etch_claim_journal(const struct etch_storage *readings, const struct etch_storage *pending,
		       const struct etch_storage *calls);

#endif
