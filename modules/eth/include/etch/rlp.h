/* RLP into and out of a caller's buffer. Errors stick, so check once, at the end. */
#ifndef ETCH_RLP_H
#define ETCH_RLP_H

#include <etch/u256.h>

#include <stddef.h>

struct etch_span {
	const uint8_t *bytes;
	size_t size;
};

struct etch_rlp_writer {
	uint8_t *buffer;
	size_t capacity;
	size_t size;
	bool overflow;
};

#define ETCH_RLP_WRITER(buffer_, capacity_)                                                        \
	((struct etch_rlp_writer){.buffer = (buffer_), .capacity = (capacity_)})

void etch_rlp_put_bytes(struct etch_rlp_writer *writer, const uint8_t *bytes, size_t size);
void etch_rlp_put_u64(struct etch_rlp_writer *writer, uint64_t value);
void etch_rlp_put_u256(struct etch_rlp_writer *writer, const struct etch_u256 *value);

/** Appends items that are RLP already. */
void etch_rlp_put_raw(struct etch_rlp_writer *writer, const uint8_t *bytes, size_t size);

/** Writes a string's prefix and returns its body to fill, or NULL. @p size must not be 1. */
uint8_t *etch_rlp_put_space(struct etch_rlp_writer *writer, size_t size);

/** Makes a list of all that was written since writer->size was @p start. */
void etch_rlp_end_list(struct etch_rlp_writer *writer, size_t start);

/** Takes canonical input only. After an error, reads give zeros and *failed is true. */
struct etch_rlp_reader {
	struct etch_span rest;
	bool *failed;
};

#define ETCH_RLP_READER(bytes_, size_, failed_)                                                    \
	((struct etch_rlp_reader){.rest = {(bytes_), (size_)}, .failed = (failed_)})

/** False at the end of the input, and after an error. */
bool etch_rlp_more(const struct etch_rlp_reader *reader);

/** It is an error if anything is left. */
void etch_rlp_expect_end(struct etch_rlp_reader *reader);

/** Returns a reader over the list's items, which shares the error flag. */
struct etch_rlp_reader etch_rlp_get_list(struct etch_rlp_reader *reader);
struct etch_span etch_rlp_get_bytes(struct etch_rlp_reader *reader);

/** A string of exactly @p size bytes. */
void etch_rlp_get_fixed(struct etch_rlp_reader *reader, uint8_t *out, size_t size);
uint32_t etch_rlp_get_u32(struct etch_rlp_reader *reader);
uint64_t etch_rlp_get_u64(struct etch_rlp_reader *reader);
void etch_rlp_get_u256(struct etch_rlp_reader *reader, struct etch_u256 *out);

#endif
