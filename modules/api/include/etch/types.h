/* The limits and structures that applications share with the portable core. */
#ifndef ETCH_TYPES_H
#define ETCH_TYPES_H

#include <etch/event.h>
#include <etch/tx.h>

#define ETCH_READING_MAX 512
#define ETCH_LABEL_MAX   128
#define ETCH_STREAM_SIZE 8

/** The most bytes of access list and authorisations, together. */
#define ETCH_CALL_LISTS_MAX 512
/** Leaves room, within a transaction's limit, for every other field. */
#define ETCH_CALL_DATA_MAX  (ETCH_TX_SIZE_MAX - 1024)

struct etch_call {
	enum etch_tx_type type;
	bool type_set; /**< If not, the relay's hint, or the least type that can carry the lists. */
	bool deploys;
	uint8_t to[ETCH_ADDRESS_SIZE];
	struct etch_u256 value;
	uint64_t gas_limit; /**< 0: the relay's estimate. */
	struct etch_data data;
	struct etch_span access_list;
	struct etch_span authorizations;
};

/** Where the application has the time from. The values are those of a clock leaf. */
enum etch_time_source {
	ETCH_TIME_APPLICATION = 2, /**< An RTC, or any other clock of the device's own. */
	ETCH_TIME_NETWORK = 3,     /**< A modem, or a time server. */
	ETCH_TIME_GNSS = 4,
};

struct etch_status {
	enum etch_state state;
	uint8_t stream[ETCH_STREAM_SIZE];
	uint64_t next_index; /**< Of the next leaf, which may be one of Etch's own. */
	uint64_t recorded;   /**< The user's readings in this stream. */
	uint64_t final;      /**< Those of them that are final. */
	uint64_t next_nonce;
	uint32_t pending; /**< Batches and calls signed and not final. */
	uint32_t free_bytes;
	/** The relay has answered on this link and holds all that is due: a device may leave. */
	bool settled;
	/** If not 0, it may leave too: work is due that must wait, and etch_upload() gives this. */
	int blocked;
};

#endif
