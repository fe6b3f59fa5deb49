#include <etch/typed_data.h>

#include "abi_value.h"

#include <etch/error.h>

#include <errno.h>

static void hash_text(uint8_t out[32], const char *text)
{
	etch_keccak256(out, (const uint8_t *)text, strlen(text));
}

static int encode(uint8_t out[ABI_WORD_SIZE], struct abi_value value, size_t depth);

static int absorb_members(struct etch_keccak *hash, struct abi_value value, size_t depth)
{
	bool is_struct = value.type->kind == ETCH_ABI_TUPLE;
	struct etch_abi_level level;
	uint8_t word[ABI_WORD_SIZE];

	if (depth == ETCH_ABI_DEPTH || etch_abi_open(&level, value) != 0 ||
	    (is_struct && value.type->signature == NULL)) {
		return -EINVAL;
	}
	if (is_struct) {
		hash_text(word, value.type->signature);
		etch_keccak_update(hash, word, sizeof(word));
	}
	for (size_t i = 0; i < level.count; i++) {
		RETURN_IF_ERROR(encode(word, etch_abi_member(&level, i), depth + 1));
		etch_keccak_update(hash, word, sizeof(word));
	}
	return 0;
}

/* Whatever is longer than a word stands as its hash. */
static int encode(uint8_t out[ABI_WORD_SIZE], struct abi_value value, size_t depth)
{
	bool is_bytes = value.type->kind == ETCH_ABI_BYTES;
	struct etch_keccak hash;

	if (!is_bytes && !abi_has_members(value.type)) {
		return etch_abi_word(out, value);
	}
	etch_keccak_init(&hash);

	int error =
		is_bytes ? etch_data_absorb(&hash, value.at) : absorb_members(&hash, value, depth);

	etch_keccak_final(&hash, out);
	return error;
}

int etch_typed_hash(uint8_t out[32], const struct etch_abi_type *type, const void *value)
{
	return type->kind == ETCH_ABI_TUPLE ? encode(out, (struct abi_value){type, value}, 0)
					    : -EINVAL;
}

struct domain_encoding {
	struct etch_keccak type;
	struct etch_u256 words[1 + 5];
	size_t count;
};

static void spell(struct domain_encoding *encoding, const char *text)
{
	etch_keccak_update(&encoding->type, (const uint8_t *)text, strlen(text));
}

/* Returns the member's word, which is zero. */
static struct etch_u256 *add_member(struct domain_encoding *encoding, const char *declaration)
{
	spell(encoding, encoding->count > 1 ? "," : "");
	spell(encoding, declaration);
	return &encoding->words[encoding->count++];
}

void etch_domain_separator(uint8_t out[32], const struct etch_domain *domain)
{
	struct domain_encoding encoding = {.count = 1};

	etch_keccak_init(&encoding.type);
	spell(&encoding, "EIP712Domain(");
	if (domain->name != NULL) {
		hash_text(add_member(&encoding, "string name")->bytes, domain->name);
	}
	if (domain->version != NULL) {
		hash_text(add_member(&encoding, "string version")->bytes, domain->version);
	}
	if (domain->chain_id != 0) {
		etch_u256_set(add_member(&encoding, "uint256 chainId"), domain->chain_id);
	}
	if (domain->verifying_contract != NULL) {
		uint8_t *word = add_member(&encoding, "address verifyingContract")->bytes;

		memcpy(&word[ABI_WORD_SIZE - ETCH_ADDRESS_SIZE], domain->verifying_contract,
		       ETCH_ADDRESS_SIZE);
	}
	if (domain->salt != NULL) {
		memcpy(add_member(&encoding, "bytes32 salt")->bytes, domain->salt, ABI_WORD_SIZE);
	}
	spell(&encoding, ")");
	etch_keccak_final(&encoding.type, encoding.words[0].bytes);
	etch_keccak256(out, (const uint8_t *)encoding.words, encoding.count * ABI_WORD_SIZE);
}
