#include <etch/tx.h>

#include "rlp_format.h"

#include <etch/big_endian.h>
#include <etch/message.h>

#include <errno.h>
#include <string.h>

#define U64_MAX_SIZE  9
#define U256_MAX_SIZE 33

/* The type, and the prefix of the whole list. */
#define OPENING_MAX (1 + RLP_PREFIX_MAX)
/* The fields before the calldata, three prefixes, v, r and s. */
#define FIELDS_MAX                                                                                 \
	(3 * U64_MAX_SIZE + 3 * U256_MAX_SIZE + 1 + ETCH_ADDRESS_SIZE + 3 * RLP_PREFIX_MAX +       \
	 U64_MAX_SIZE + 1 + 2 * U256_MAX_SIZE)

#define PARTS_MAX     7
#define CALLDATA_PART 1

/* An encoding is runs of short fields, with the caller's long ones left where they lie between. */
struct layout {
	uint8_t fields[OPENING_MAX + FIELDS_MAX];
	struct etch_rlp_writer writer;
	size_t run_start;
	struct etch_data parts[PARTS_MAX];
	size_t count;
	size_t size;
};

static bool has_tip(const struct etch_tx *tx)
{
	return tx->type == ETCH_TX_EIP1559 || tx->type == ETCH_TX_EIP7702;
}

static bool lists_are_well_formed(const struct etch_tx *tx)
{
	bool failed = false;
	struct etch_rlp_reader accesses = {tx->access_list, &failed};
	struct etch_rlp_reader authorizations = {tx->authorizations, &failed};

	while (etch_rlp_more(&accesses)) {
		uint8_t item[32];
		struct etch_rlp_reader entry = etch_rlp_get_list(&accesses);

		etch_rlp_get_fixed(&entry, item, ETCH_ADDRESS_SIZE);
		for (struct etch_rlp_reader keys = etch_rlp_get_list(&entry);
		     etch_rlp_more(&keys);) {
			etch_rlp_get_fixed(&keys, item, sizeof(item));
		}
		etch_rlp_expect_end(&entry);
	}
	while (etch_rlp_more(&authorizations)) {
		struct etch_authorization authorization;

		etch_authorization_get(&authorizations, &authorization);
	}
	return !failed;
}

int etch_tx_validate(const struct etch_tx *tx)
{
	bool delegates = tx->type == ETCH_TX_EIP7702;
	bool valid = (tx->type == ETCH_TX_EIP155 ? tx->access_list.size == 0
						 : tx->type == ETCH_TX_EIP2930 || has_tip(tx)) &&
		     (tx->authorizations.size > 0) == delegates && !(delegates && tx->deploys) &&
		     !(has_tip(tx) && etch_u256_compare(&tx->tip, &tx->fee) > 0) &&
		     tx->data.size <= SIZE_MAX / 2 && lists_are_well_formed(tx);

	return valid ? 0 : -EINVAL;
}

static void add_part(struct layout *layout, const struct etch_data *part)
{
	layout->parts[layout->count++] = *part;
	layout->size += part->size;
}

static void end_run(struct layout *layout)
{
	add_part(layout, &(struct etch_data){.bytes = &layout->writer.buffer[layout->run_start],
					     .size = layout->writer.size - layout->run_start});
	layout->run_start = layout->writer.size;
}

static void put_long(struct layout *layout, uint8_t kind, const struct etch_data *body)
{
	etch_rlp_put_prefix(&layout->writer, kind, body->size);
	if (body->size > 0) {
		end_run(layout);
		add_part(layout, body);
	}
}

static void put_list(struct layout *layout, const struct etch_span *items)
{
	put_long(layout, RLP_LIST, &(struct etch_data){.bytes = items->bytes, .size = items->size});
}

static int put_calldata(struct layout *layout, const struct etch_data *data)
{
	uint8_t only = 0;

	if (data->size != 1) {
		put_long(layout, RLP_STRING, data);
		return 0;
	}

	/* A single byte's value decides whether it has a prefix. */
	int error = etch_data_read(data, &only, 0, 1);

	etch_rlp_put_bytes(&layout->writer, &only, 1);
	return error;
}

/* EIP-155's v is 2 * chain + 35 + parity, which takes up to 66 bits. */
static void put_v(struct etch_rlp_writer *writer, const struct etch_tx *tx, uint8_t parity)
{
	uint64_t chain = tx->type == ETCH_TX_EIP155 ? tx->chain_id : 0;
	uint32_t base = tx->type != ETCH_TX_EIP155 ? 0 : chain == 0 ? 27 : 35;
	uint64_t low = (chain << 1) + base + parity;
	uint8_t v[12];

	etch_put_be32(v, (uint32_t)(chain >> 63) + (low < chain << 1));
	etch_put_be64(&v[4], low);
	etch_rlp_put_integer(writer, v, sizeof(v));
}

static void put_ending(struct etch_rlp_writer *writer, const struct etch_tx *tx,
		       const struct etch_signature *signature)
{
	if (signature != NULL) {
		put_v(writer, tx, signature->recovery);
		etch_rlp_put_integer(writer, signature->r, sizeof(signature->r));
		etch_rlp_put_integer(writer, signature->s, sizeof(signature->s));
	} else if (tx->type == ETCH_TX_EIP155 && tx->chain_id != 0) {
		etch_rlp_put_u64(writer, tx->chain_id);
		etch_rlp_put_u64(writer, 0);
		etch_rlp_put_u64(writer, 0);
	}
}

/* The opening depends on the size of all the rest, so it goes last, into the room left for it. */
static void put_opening(struct layout *layout, uint8_t type)
{
	uint8_t opening[OPENING_MAX] = {type};
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(opening, sizeof(opening));

	writer.size = type != ETCH_TX_EIP155 ? 1 : 0;
	etch_rlp_put_prefix(&writer, RLP_LIST, layout->size);
	memcpy(&layout->fields[OPENING_MAX - writer.size], opening, writer.size);
	layout->parts[0].bytes -= writer.size;
	layout->parts[0].size += writer.size;
	layout->size += writer.size;
}

static int lay_out(struct layout *layout, const struct etch_tx *tx,
		   const struct etch_signature *signature)
{
	struct etch_rlp_writer *writer = &layout->writer;

	if (etch_tx_validate(tx) != 0 || (signature != NULL && signature->recovery > 1)) {
		return -EINVAL;
	}
	*writer = ETCH_RLP_WRITER(&layout->fields[OPENING_MAX], FIELDS_MAX);
	layout->run_start = layout->count = layout->size = 0;

	if (tx->type != ETCH_TX_EIP155) {
		etch_rlp_put_u64(writer, tx->chain_id);
	}
	etch_rlp_put_u64(writer, tx->nonce);
	if (has_tip(tx)) {
		etch_rlp_put_u256(writer, &tx->tip);
	}
	etch_rlp_put_u256(writer, &tx->fee);
	etch_rlp_put_u64(writer, tx->gas_limit);
	etch_rlp_put_bytes(writer, tx->to, tx->deploys ? 0 : sizeof(tx->to));
	etch_rlp_put_u256(writer, &tx->value);

	int error = put_calldata(layout, &tx->data);

	if (tx->type != ETCH_TX_EIP155) {
		put_list(layout, &tx->access_list);
	}
	if (tx->type == ETCH_TX_EIP7702) {
		put_list(layout, &tx->authorizations);
	}
	put_ending(writer, tx, signature);
	end_run(layout);
	put_opening(layout, (uint8_t)tx->type);
	return error;
}

size_t etch_tx_size(const struct etch_tx *tx, const struct etch_signature *signature)
{
	struct layout layout;

	return lay_out(&layout, tx, signature) == 0 ? layout.size : 0;
}

/* Absorbs the parts from @p first to before @p end. */
static int absorb(struct etch_keccak *hash, const struct etch_tx *tx,
		  const struct etch_signature *signature, size_t first, size_t end)
{
	struct layout layout;
	int error = lay_out(&layout, tx, signature);

	for (size_t i = first; error == 0 && i < layout.count && i < end; i++) {
		error = etch_data_absorb(hash, &layout.parts[i]);
	}
	return error;
}

int etch_tx_hash(uint8_t out[32], const struct etch_tx *tx, const struct etch_signature *signature)
{
	struct etch_keccak hash;

	etch_keccak_init(&hash);

	int error = absorb(&hash, tx, signature, 0, PARTS_MAX);

	etch_keccak_final(&hash, out);
	return error;
}

int etch_tx_hash_start(struct etch_keccak *hash, const struct etch_tx *tx)
{
	etch_keccak_init(hash);
	return tx->data.size < 2 ? -EINVAL : absorb(hash, tx, NULL, 0, CALLDATA_PART);
}

int etch_tx_hash_finish(struct etch_keccak *hash, uint8_t out[32], const struct etch_tx *tx)
{
	int error = absorb(hash, tx, NULL, CALLDATA_PART + 1, PARTS_MAX);

	etch_keccak_final(hash, out);
	return error;
}

int etch_tx_encode(uint8_t *out, const struct etch_tx *tx, const struct etch_signature *signature,
		   size_t offset, size_t size)
{
	struct layout layout;
	int error = lay_out(&layout, tx, signature);

	if (error == 0 && (offset > layout.size || size > layout.size - offset)) {
		return -EINVAL;
	}
	for (size_t i = 0; error == 0 && i < layout.count; i++) {
		const struct etch_data *part = &layout.parts[i];
		size_t skipped = offset < part->size ? offset : part->size;
		size_t taken = size < part->size - skipped ? size : part->size - skipped;

		error = etch_data_read(part, out, skipped, taken);
		out += taken;
		size -= taken;
		offset -= skipped;
	}
	return error;
}
