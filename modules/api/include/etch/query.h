/* A question about the chain, which the relay answers from a final block. */
#ifndef ETCH_QUERY_H
#define ETCH_QUERY_H

#include <etch/tx.h>

/** A selector and 28 words. */
#define ETCH_QUERY_DATA_MAX   900
#define ETCH_QUERY_RESULT_MAX 896

/** A read-only call, or the device's balance. */
struct etch_query {
	/** The contract. NULL, with no data, asks for the balance in wei: 32 bytes, big-endian. */
	const uint8_t *to;
	struct etch_data data;
	/** Room for the result. */
	uint8_t *buffer;
	size_t capacity;

	/* Etch sets the rest. */

	/** In the buffer: what the call returned, or as much as fits of what it reverted with. */
	struct etch_span result;
	uint64_t block_number;
	/** -EINPROGRESS, and then how it ended. Under Zephyr, etch_query_wait() gives this. */
	int error;
};

#endif
