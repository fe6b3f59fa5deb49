/*
 * Solidity's ABI. A table describes how a C value is laid out, for the encoder to read and the
 * decoder to fill. `etch bindgen` writes the tables, and the C types to match.
 */
#ifndef ETCH_ABI_H
#define ETCH_ABI_H

#include <etch/tx.h>

#include <string.h>

/** How deep arrays and tuples may nest, the argument list included. */
#define ETCH_ABI_DEPTH 16

/** A C string as a value of type string or bytes. */
#define ETCH_TEXT(text) ((struct etch_data){.size = strlen(text), .bytes = (const uint8_t *)(text)})

/** Each with the C type that holds it. */
enum etch_abi_kind {
	ETCH_ABI_BOOL,        /**< bool */
	ETCH_ABI_UINT,        /**< uint8_t to uint64_t, or struct etch_u256 */
	ETCH_ABI_INT,         /**< int8_t to int64_t, or struct etch_u256 in two's complement */
	ETCH_ABI_ADDRESS,     /**< uint8_t[20] */
	ETCH_ABI_FIXED_BYTES, /**< uint8_t[length] */
	ETCH_ABI_BYTES,       /**< struct etch_data, for string as well */
	ETCH_ABI_FIXED_ARRAY, /**< T[length] */
	ETCH_ABI_ARRAY,       /**< struct { const T *items; size_t count; } */
	ETCH_ABI_TUPLE,       /**< a struct */
};

struct etch_abi_field {
	const struct etch_abi_type *type;
	size_t offset;
};

struct etch_abi_type {
	enum etch_abi_kind kind;
	size_t size;   /**< Of the C type. */
	size_t length; /**< Bytes of an integer or of fixed bytes; items of a fixed array; fields.
			*/
	const struct etch_abi_type *item;
	const struct etch_abi_field *fields;
	const char *signature; /**< For EIP-712: a struct's encodeType. */
};

/* An array or tuple that is being encoded. */
struct etch_abi_level {
	const struct etch_abi_type *type;
	const uint8_t *values;
	size_t count;
	size_t step; /* Each member's head, then each one's tail. */
	size_t tail; /* Where the next dynamic member will lie. */
};

/** Produces the encoding as it is read, so that it never has to fit in RAM. */
struct etch_abi_encoder {
	struct etch_span prefix;
	const struct etch_abi_type *type;
	const void *value;
	/* The piece at hand, what follows it, and where in the encoding it starts. */
	struct etch_data piece;
	const struct etch_data *body;
	size_t padding;
	size_t start;
	uint8_t word[32];
	size_t depth;
	struct etch_abi_level levels[ETCH_ABI_DEPTH];
};

/**
 * Makes @p out read as @p prefix (a selector, or a contract's creation code) and then the tuple.
 * The encoder and the value must stay as they are while @p out is in use. Reading in order takes
 * linear time; going back starts again.
 *
 * @retval -ERANGE   An integer does not fit its Solidity type.
 * @retval -EMSGSIZE The encoding is over ETCH_TX_SIZE_MAX.
 * @retval -EINVAL   A type is unknown or nested too deep, or items are NULL.
 */
int etch_abi_encode(struct etch_abi_encoder *encoder, struct etch_data *out,
		    struct etch_span prefix, const struct etch_abi_type *type, const void *value);

/**
 * Fills @p out from the encoding of a tuple, such as a function's result, or zeroes it on failure.
 * Strings and bytes then point into @p data. The items of dynamic arrays go into @p items, which
 * may be NULL if the type has none. Bytes after the encoding are ignored.
 *
 * @retval -ENODATA The data is empty, as from an address that has no contract.
 * @retval -EBADMSG The data is cut short, points outside itself, or has a value outside its type.
 * @retval -ENOMEM  The items need more than @p items_size bytes.
 * @retval -EINVAL  A type is unknown or nested too deep.
 */
int etch_abi_decode(void *out, const struct etch_abi_type *type, struct etch_span data, void *items,
		    size_t items_size);

#endif
