/* A leaf's bytes, as docs/reviewers/protocol.md gives them. */
#ifndef ETCH_LEAF_H
#define ETCH_LEAF_H

#include <etch/types.h>

#define ETCH_LEAF_TIME_SIZE   6
#define ETCH_LEAF_HEADER_SIZE (1 + ETCH_LEAF_TIME_SIZE)
#define ETCH_LEAF_MAX         (ETCH_LEAF_HEADER_SIZE + ETCH_READING_MAX)

#define ETCH_LEAF_KIND_MASK 0x0f
#define ETCH_LEAF_SALTED    0x10
#define ETCH_LEAF_UNIX_TIME 0x80

enum etch_leaf_kind {
	ETCH_LEAF_READING = 0,
	ETCH_LEAF_BOOT = 1,
	ETCH_LEAF_CLOCK = 2,
	ETCH_LEAF_REFUSED = 3,
	ETCH_LEAF_DAMAGED = 4,
	ETCH_LEAF_END = 5,
	ETCH_LEAF_DIGEST = 6,
};

/** The flags of a boot leaf. */
#define ETCH_BOOT_TORN         1U
#define ETCH_BOOT_KEY_IS_OLDER 2U

/** Where the time came from, in a clock leaf, if not from an etch_time_source. */
#define ETCH_TIME_SOURCE_RELAY 1

static inline enum etch_leaf_kind etch_leaf_kind(const uint8_t *leaf)
{
	return (enum etch_leaf_kind)(leaf[0] & ETCH_LEAF_KIND_MASK);
}

static inline uint64_t etch_leaf_time(const uint8_t *leaf)
{
	uint64_t time = 0;

	for (int i = 1; i <= ETCH_LEAF_TIME_SIZE; i++) {
		time = time << 8 | leaf[i];
	}
	return time;
}

static inline int etch_leaf_is_users(enum etch_leaf_kind kind)
{
	return kind == ETCH_LEAF_READING || kind == ETCH_LEAF_DIGEST;
}

#endif
