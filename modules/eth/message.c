#include <etch/message.h>

#include "rlp_format.h"

#include <string.h>

#define AUTHORIZATION_MAGIC 0x05

void etch_message_hash_start(struct etch_keccak *hash, size_t size)
{
	static const uint8_t prefix[] = "\031Ethereum Signed Message:\n";
	uint8_t digits[20];
	size_t first = sizeof(digits);

	do {
		digits[--first] = (uint8_t)('0' + size % 10);
		size /= 10;
	} while (size != 0);
	etch_keccak_init(hash);
	etch_keccak_update(hash, prefix, sizeof(prefix) - 1);
	etch_keccak_update(hash, &digits[first], sizeof(digits) - first);
}

void etch_typed_digest(uint8_t out[32], const uint8_t domain[32], const uint8_t struct_hash[32])
{
	uint8_t bytes[2 + 32 + 32] = {0x19, 0x01};

	memcpy(&bytes[2], domain, 32);
	memcpy(&bytes[2 + 32], struct_hash, 32);
	etch_keccak256(out, bytes, sizeof(bytes));
}

void etch_authorization_put(struct etch_rlp_writer *writer,
			    const struct etch_authorization *authorization,
			    const struct etch_signature *signature)
{
	size_t start = writer->size;

	etch_rlp_put_u64(writer, authorization->chain_id);
	etch_rlp_put_bytes(writer, authorization->delegate, sizeof(authorization->delegate));
	etch_rlp_put_u64(writer, authorization->nonce);
	if (signature != NULL) {
		etch_rlp_put_u64(writer, signature->recovery);
		etch_rlp_put_integer(writer, signature->r, sizeof(signature->r));
		etch_rlp_put_integer(writer, signature->s, sizeof(signature->s));
	}
	etch_rlp_end_list(writer, start);
}

void etch_authorization_get(struct etch_rlp_reader *reader, struct etch_authorization *out)
{
	struct etch_rlp_reader items = etch_rlp_get_list(reader);
	struct etch_u256 scalar;

	out->chain_id = etch_rlp_get_u64(&items);
	etch_rlp_get_fixed(&items, out->delegate, sizeof(out->delegate));
	out->nonce = etch_rlp_get_u64(&items);
	if (etch_rlp_get_u32(&items) > 1) {
		*reader->failed = true;
	}
	etch_rlp_get_u256(&items, &scalar);
	etch_rlp_get_u256(&items, &scalar);
	etch_rlp_expect_end(&items);
}

void etch_authorization_digest(uint8_t out[32], const struct etch_authorization *authorization)
{
	uint8_t bytes[1 + ETCH_AUTHORIZATION_SIZE_MAX] = {AUTHORIZATION_MAGIC};
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(&bytes[1], sizeof(bytes) - 1);

	etch_authorization_put(&writer, authorization, NULL);
	etch_keccak256(out, bytes, 1 + writer.size);
}

void etch_signature_pack(uint8_t out[65], const struct etch_signature *signature)
{
	memcpy(out, signature->r, sizeof(signature->r));
	memcpy(&out[32], signature->s, sizeof(signature->s));
	out[64] = 27 + signature->recovery;
}
