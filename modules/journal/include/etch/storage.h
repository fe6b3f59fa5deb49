/* NOR flash as the journal sees it. */
#ifndef ETCH_STORAGE_H
#define ETCH_STORAGE_H

#include <stddef.h>
#include <stdint.h>

#define ETCH_WRITE_SIZE_MAX  32
#define ETCH_SECTOR_SIZE_MIN 1024

#define ETCH_RECORD_HEADER_SIZE           12
#define ETCH_RECORD_ALIGNMENT(write_size) ((write_size) < 4U ? 4U : (write_size))

/** The flash that a record with @p size bytes of payload takes. */
#define ETCH_RECORD_SPAN(size, write_size)                                                         \
	((ETCH_RECORD_HEADER_SIZE + (size) + ETCH_RECORD_ALIGNMENT(write_size) - 1) &              \
	 ~(ETCH_RECORD_ALIGNMENT(write_size) - 1))

/** Operations return 0 or a negative errno. */
struct etch_storage {
	/** Any offset and size. -EBADMSG means that the cells are damaged, as ECC can tell. */
	int (*read)(void *context, uint8_t *out, uint32_t offset, size_t size);
	/** Whole write blocks, each once between erases. Durable on return. */
	int (*write)(void *context, uint32_t offset, const uint8_t *bytes, size_t size);
	/** Whole sectors. */
	int (*erase)(void *context, uint32_t offset, uint32_t size);
	void *context;
	uint32_t sector_size; /**< A multiple of the part's erase size. */
	uint32_t sector_count;
	uint8_t write_size; /**< A power of two. */
	uint8_t erased;     /**< What an erased byte reads as. */
};

#endif
