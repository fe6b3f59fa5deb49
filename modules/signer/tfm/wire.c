#include <etch/signer_wire.h>

#include <string.h>

void etch_wire_put_tx(struct etch_rlp_writer *writer, const struct etch_tx *tx,
		      struct etch_span start)
{
	etch_rlp_put_u64(writer, tx->type);
	etch_rlp_put_u64(writer, tx->chain_id);
	etch_rlp_put_u64(writer, tx->nonce);
	etch_rlp_put_u64(writer, tx->gas_limit);
	etch_rlp_put_u256(writer, &tx->tip);
	etch_rlp_put_u256(writer, &tx->fee);
	etch_rlp_put_u256(writer, &tx->value);
	etch_rlp_put_bytes(writer, tx->to, tx->deploys ? 0 : sizeof(tx->to));
	etch_rlp_put_bytes(writer, tx->access_list.bytes, tx->access_list.size);
	etch_rlp_put_bytes(writer, tx->authorizations.bytes, tx->authorizations.size);
	etch_rlp_put_u64(writer, tx->data.size);
	etch_rlp_put_bytes(writer, start.bytes, start.size);
}

struct etch_span etch_wire_get_tx(struct etch_rlp_reader *reader, struct etch_tx *out)
{
	uint32_t type = etch_rlp_get_u32(reader);

	/* An enum may be one byte wide. */
	*reader->failed |= type > ETCH_TX_EIP7702;
	*out = (struct etch_tx){.type = *reader->failed ? ETCH_TX_EIP155 : (enum etch_tx_type)type};
	out->chain_id = etch_rlp_get_u64(reader);
	out->nonce = etch_rlp_get_u64(reader);
	out->gas_limit = etch_rlp_get_u64(reader);
	etch_rlp_get_u256(reader, &out->tip);
	etch_rlp_get_u256(reader, &out->fee);
	etch_rlp_get_u256(reader, &out->value);

	struct etch_span to = etch_rlp_get_bytes(reader);

	out->deploys = to.size == 0;
	if (to.size == sizeof(out->to)) {
		memcpy(out->to, to.bytes, to.size);
	} else {
		*reader->failed |= !out->deploys;
	}
	out->access_list = etch_rlp_get_bytes(reader);
	out->authorizations = etch_rlp_get_bytes(reader);
	out->data.size = etch_rlp_get_u32(reader);
	return etch_rlp_get_bytes(reader);
}

void etch_wire_put_identity(struct etch_rlp_writer *writer, const struct etch_identity *identity)
{
	const struct etch_terms *terms = &identity->terms;

	etch_rlp_put_bytes(writer, identity->address, sizeof(identity->address));
	etch_rlp_put_u64(writer, identity->protection);
	etch_rlp_put_u64(writer, identity->development);
	etch_rlp_put_u64(writer, terms->version);
	etch_rlp_put_u64(writer, terms->flags);
	etch_rlp_put_u64(writer, terms->chain_id);
	etch_rlp_put_bytes(writer, terms->notary, sizeof(terms->notary));
	etch_rlp_put_bytes(writer, terms->owner, sizeof(terms->owner));
	etch_rlp_put_bytes(writer, terms->relay, sizeof(terms->relay));
	etch_rlp_put_bytes(writer, terms->aggregator, sizeof(terms->aggregator));
	etch_rlp_put_u256(writer, &terms->max_fee);
	etch_rlp_put_u256(writer, &terms->budget);
}

void etch_wire_get_identity(struct etch_rlp_reader *reader, struct etch_identity *out)
{
	struct etch_terms *terms = &out->terms;

	etch_rlp_get_fixed(reader, out->address, sizeof(out->address));
	out->protection = (enum etch_protection)etch_rlp_get_u32(reader);
	out->development = etch_rlp_get_u32(reader) != 0;
	terms->version = etch_rlp_get_u32(reader);
	terms->flags = etch_rlp_get_u32(reader);
	terms->chain_id = etch_rlp_get_u64(reader);
	etch_rlp_get_fixed(reader, terms->notary, sizeof(terms->notary));
	etch_rlp_get_fixed(reader, terms->owner, sizeof(terms->owner));
	etch_rlp_get_fixed(reader, terms->relay, sizeof(terms->relay));
	etch_rlp_get_fixed(reader, terms->aggregator, sizeof(terms->aggregator));
	etch_rlp_get_u256(reader, &terms->max_fee);
	etch_rlp_get_u256(reader, &terms->budget);
}
