#include "driver.h"

#include <etch/big_endian.h>
#include <etch/hex.h>
#include <etch/merkle.h>
#include <etch/message.h>

#include <string.h>

#define PIECE_SIZE 512
#define RLP_MAX    8192
#define RLP_DEPTH  32

struct request {
	char *rest;
	bool failed;
	void (*print)(const char *text);
};

static bool is_space(char character)
{
	return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

static bool more(struct request *request)
{
	while (is_space(*request->rest)) {
		request->rest++;
	}
	return *request->rest != '\0';
}

static char *next_word(struct request *request)
{
	request->failed |= !more(request);

	char *word = request->rest;

	while (*request->rest != '\0' && !is_space(*request->rest)) {
		request->rest++;
	}
	if (*request->rest != '\0') {
		*request->rest++ = '\0';
	}
	return word;
}

/* Decodes in place. The byte before the result is free, as the Merkle tree needs. */
static struct etch_span decode(struct request *request, char *word)
{
	int size = strcmp(word, "-") == 0 ? 0 : etch_hex_decode((uint8_t *)word, SIZE_MAX, word);

	request->failed |= size < 0;
	return (struct etch_span){(uint8_t *)word, size < 0 ? 0 : (size_t)size};
}

static struct etch_span get_bytes(struct request *request)
{
	return decode(request, next_word(request));
}

static void get_integer(struct request *request, uint8_t *out, size_t size)
{
	char *word = next_word(request);

	if (strlen(word) % 2 != 0 && strcmp(word, "-") != 0) {
		*--word = '0';
	}

	struct etch_span value = decode(request, word);

	for (; value.size > size; value.size--) {
		request->failed |= *value.bytes++ != 0;
	}
	memset(out, 0, size - value.size);
	memcpy(&out[size - value.size], value.bytes, value.size);
}

static uint64_t get_u64(struct request *request)
{
	uint8_t bytes[8];

	get_integer(request, bytes, sizeof(bytes));
	return etch_get_be64(bytes);
}

/* Returns false if the field is empty. */
static bool get_address(struct request *request, uint8_t out[ETCH_ADDRESS_SIZE])
{
	struct etch_span address = get_bytes(request);

	if (address.size == ETCH_ADDRESS_SIZE) {
		memcpy(out, address.bytes, address.size);
	} else {
		request->failed |= address.size != 0;
	}
	return address.size != 0;
}

static bool complete(struct request *request)
{
	return !request->failed && !more(request);
}

static bool print_hex(const struct request *request, const uint8_t *bytes, size_t size)
{
	char text[2 * 64 + 1];

	for (size_t offset = 0; offset < size; offset += 64) {
		etch_hex_encode(text, &bytes[offset], size - offset < 64 ? size - offset : 64);
		request->print(text);
	}
	return true;
}

static struct etch_secp256k1 *curve(void)
{
	static struct etch_secp256k1 context;
	static bool seeded;

	if (!seeded) {
		etch_secp256k1_seed(&context, (const uint8_t[32]){1});
		seeded = true;
	}
	return &context;
}

static bool address(struct request *request)
{
	uint8_t key[32];
	uint8_t public_key[64];
	uint8_t out[ETCH_ADDRESS_SIZE];

	get_integer(request, key, sizeof(key));
	if (!complete(request) || etch_secp256k1_public_key(curve(), public_key, key) != 0) {
		return false;
	}
	etch_address_from_public_key(out, public_key);
	return print_hex(request, out, sizeof(out));
}

static bool keccak(struct request *request)
{
	struct etch_span data = get_bytes(request);
	uint8_t out[32];

	etch_keccak256(out, data.bytes, data.size);
	return complete(request) && print_hex(request, out, sizeof(out));
}

static bool root(struct request *request)
{
	struct etch_merkle tree;
	uint8_t out[ETCH_HASH_SIZE];

	etch_merkle_init(&tree, &etch_hasher_sha256);
	while (more(request)) {
		char *word = next_word(request);
		size_t size = decode(request, word).size;

		request->failed |= etch_merkle_add(&tree, (uint8_t *)word - 1, size) != 0;
	}
	return complete(request) && etch_merkle_root(&tree, out) == 0 &&
	       print_hex(request, out, sizeof(out));
}

static void get_tx(struct request *request, struct etch_tx *tx, uint8_t key[32])
{
	uint8_t type;

	get_integer(request, &type, sizeof(type));
	*tx = (struct etch_tx){.type = (enum etch_tx_type)type};
	get_integer(request, key, 32);
	tx->chain_id = get_u64(request);
	tx->nonce = get_u64(request);
	get_integer(request, tx->tip.bytes, sizeof(tx->tip));
	get_integer(request, tx->fee.bytes, sizeof(tx->fee));
	tx->gas_limit = get_u64(request);
	tx->deploys = !get_address(request, tx->to);
	get_integer(request, tx->value.bytes, sizeof(tx->value));

	struct etch_span data = get_bytes(request);

	tx->data = (struct etch_data){.bytes = data.bytes, .size = data.size};
	if (more(request)) {
		tx->access_list = get_bytes(request);
		tx->authorizations = get_bytes(request);
	}
}

static bool transaction(struct request *request)
{
	struct etch_tx tx;
	struct etch_signature signature;
	uint8_t key[32];
	uint8_t piece[PIECE_SIZE];

	get_tx(request, &tx, key);
	if (!complete(request) || etch_tx_hash(piece, &tx, NULL) != 0 ||
	    etch_secp256k1_sign(curve(), &signature, piece, key, NULL) != 0) {
		return false;
	}
	for (size_t offset = 0, left = etch_tx_size(&tx, &signature); left > 0;) {
		size_t size = left < sizeof(piece) ? left : sizeof(piece);

		if (etch_tx_encode(piece, &tx, &signature, offset, size) != 0) {
			return false;
		}
		print_hex(request, piece, size);
		offset += size;
		left -= size;
	}
	return true;
}

static bool message(struct request *request)
{
	struct etch_signature signature;
	struct etch_keccak hash;
	uint8_t key[32];
	uint8_t out[65];

	get_integer(request, key, sizeof(key));

	struct etch_span text = get_bytes(request);

	etch_message_hash_start(&hash, text.size);
	etch_keccak_update(&hash, text.bytes, text.size);
	etch_keccak_final(&hash, out);
	if (!complete(request) || etch_secp256k1_sign(curve(), &signature, out, key, NULL) != 0) {
		return false;
	}
	etch_signature_pack(out, &signature);
	return print_hex(request, out, sizeof(out));
}

static bool authorize(struct request *request)
{
	struct etch_authorization authorization = {0};
	struct etch_signature signature;
	uint8_t key[32];
	uint8_t out[ETCH_AUTHORIZATION_SIZE_MAX];
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(out, sizeof(out));

	get_integer(request, key, sizeof(key));
	authorization.chain_id = get_u64(request);
	if (!get_address(request, authorization.delegate)) {
		return false;
	}
	authorization.nonce = get_u64(request);
	etch_authorization_digest(out, &authorization);
	if (!complete(request) || etch_secp256k1_sign(curve(), &signature, out, key, NULL) != 0) {
		return false;
	}
	etch_authorization_put(&writer, &authorization, &signature);
	return !writer.overflow && print_hex(request, out, writer.size);
}

static void copy_item(struct etch_rlp_writer *writer, struct etch_rlp_reader *reader, int depth)
{
	if (depth < RLP_DEPTH && etch_rlp_more(reader) && reader->rest.bytes[0] >= 0xc0) {
		size_t start = writer->size;

		for (struct etch_rlp_reader items = etch_rlp_get_list(reader);
		     etch_rlp_more(&items);) {
			copy_item(writer, &items, depth + 1);
		}
		etch_rlp_end_list(writer, start);
	} else {
		struct etch_span string = etch_rlp_get_bytes(reader);

		etch_rlp_put_bytes(writer, string.bytes, string.size);
	}
}

static bool rlp(struct request *request)
{
	static uint8_t out[RLP_MAX];
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(out, sizeof(out));
	struct etch_rlp_reader reader = {get_bytes(request), &request->failed};

	copy_item(&writer, &reader, 0);
	etch_rlp_expect_end(&reader);
	return complete(request) && !writer.overflow && print_hex(request, out, writer.size);
}

void driver_answer(char *line, void (*print)(const char *text))
{
	static const struct {
		const char *name;
		bool (*run)(struct request *request);
	} commands[] = {
		{"address", address}, {"keccak", keccak},       {"root", root}, {"tx", transaction},
		{"message", message}, {"authorize", authorize}, {"rlp", rlp},
	};
	struct request request = {.rest = line, .print = print};
	const char *name = next_word(&request);
	bool answered = false;

	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++) {
		if (strcmp(name, commands[i].name) == 0) {
			answered = commands[i].run(&request);
			break;
		}
	}
	print(answered ? "\n" : "error\n");
}
