/* Transactions. Calldata is read piece by piece, so RAM does not bound its size. */
#ifndef ETCH_TX_H
#define ETCH_TX_H

#include <etch/address.h>
#include <etch/keccak.h>
#include <etch/rlp.h>

/** The largest signed transaction that nodes pass on. */
#define ETCH_TX_SIZE_MAX 131072

enum etch_tx_type {
	ETCH_TX_EIP155 = 0,
	ETCH_TX_EIP2930 = 1,
	ETCH_TX_EIP1559 = 2,
	ETCH_TX_EIP7702 = 4,
};

/** Bytes in memory or, where @c read is set, wherever it finds them. */
struct etch_data {
	size_t size;
	const uint8_t *bytes;
	int (*read)(void *context, uint8_t *out, size_t offset, size_t size);
	void *context;
};

/** -EINVAL past the end, or the error of data->read. */
int etch_data_read(const struct etch_data *data, uint8_t *out, size_t offset, size_t size);

/** Hashes all of the data, reading each byte once and in order. */
int etch_data_absorb(struct etch_keccak *hash, const struct etch_data *data);

struct etch_tx {
	enum etch_tx_type type;
	uint64_t chain_id; /**< With type 0, chain 0 gives the form from before EIP-155. */
	uint64_t nonce;
	uint64_t gas_limit;
	struct etch_u256 tip; /**< Types 2 and 4 only. */
	struct etch_u256 fee; /**< The fee cap, or the gas price. */
	struct etch_u256 value;
	bool deploys; /**< There is no destination. */
	uint8_t to[ETCH_ADDRESS_SIZE];
	struct etch_data data;
	struct etch_span access_list;    /**< The list's items in RLP, without its prefix. */
	struct etch_span authorizations; /**< The same, for type 4. */
};

/** -EINVAL for fields that the type cannot carry, a malformed list, or a tip above the fee cap. */
int etch_tx_validate(const struct etch_tx *tx);

/*
 * With a signature these work on the raw transaction; with NULL, on the bytes that are signed.
 * They return 0, or the error of etch_tx_validate() or data.read; the size is then 0.
 */
size_t etch_tx_size(const struct etch_tx *tx, const struct etch_signature *signature);
int etch_tx_hash(uint8_t out[32], const struct etch_tx *tx, const struct etch_signature *signature);

/** Encodes @p size bytes from @p offset, reading only the calldata among them. */
int etch_tx_encode(uint8_t *out, const struct etch_tx *tx, const struct etch_signature *signature,
		   size_t offset, size_t size);

/*
 * The hash to sign, for calldata of 2 bytes or more that cannot be read at will: start, give all of
 * the calldata to etch_keccak_update(), and finish.
 */
int etch_tx_hash_start(struct etch_keccak *hash, const struct etch_tx *tx);
int etch_tx_hash_finish(struct etch_keccak *hash, uint8_t out[32], const struct etch_tx *tx);

#endif
