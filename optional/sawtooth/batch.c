/* Field numbers are those of Sawtooth's transaction.proto and batch.proto. */
#include <etch/error.h>
#include <etch/hex.h>
#include <etch/sawtooth_batch.h>
#include <etch/sha256.h>
#include <etch/wipe.h>

#include <string.h>

/* Bytes go to a buffer, to a hash, or nowhere, to be counted. */
struct writer {
	const struct etch_sawtooth_tx *tx;
	const struct etch_sawtooth_seal *seal;
	uint8_t *out;
	struct etch_sha256 *hash;
	size_t size;
};

typedef void (*message)(struct writer *writer);

static bool is_counting(const struct writer *writer)
{
	return writer->out == NULL && writer->hash == NULL;
}

static void put(struct writer *writer, const void *bytes, size_t size)
{
	if (writer->hash != NULL) {
		etch_sha256_update(writer->hash, bytes, size);
	} else if (writer->out != NULL && size > 0) {
		memcpy(&writer->out[writer->size], bytes, size);
	}
	writer->size += size;
}

/* Every field here is length-delimited, with a number under 16. */
static void put_prefix(struct writer *writer, uint8_t field, size_t size)
{
	uint8_t prefix[11] = {(uint8_t)(field << 3 | 2)};
	size_t used = 1;

	for (; size >= 0x80; size >>= 7) {
		prefix[used++] = (uint8_t)(size | 0x80);
	}
	prefix[used++] = (uint8_t)size;
	put(writer, prefix, used);
}

static void put_bytes(struct writer *writer, uint8_t field, const void *bytes, size_t size)
{
	if (size > 0) {
		put_prefix(writer, field, size);
		put(writer, bytes, size);
	}
}

static void put_hex(struct writer *writer, uint8_t field, const uint8_t *bytes, size_t size)
{
	char text[2 * 64 + 1];

	if (!is_counting(writer)) {
		etch_hex_encode(text, bytes, size);
	}
	put_bytes(writer, field, text, 2 * size);
}

static void put_message(struct writer *writer, uint8_t field, message write)
{
	struct writer counter = {.tx = writer->tx, .seal = writer->seal};

	write(&counter);
	put_prefix(writer, field, counter.size);
	if (is_counting(writer)) {
		writer->size += counter.size;
	} else {
		write(writer);
	}
}

static void transaction_header(struct writer *writer)
{
	const struct etch_sawtooth_tx *tx = writer->tx;
	const struct etch_sawtooth_seal *seal = writer->seal;

	put_hex(writer, 1, seal->signer, sizeof(seal->signer)); /* As the batcher. */
	put_bytes(writer, 3, tx->family, strlen(tx->family));
	put_bytes(writer, 4, tx->version, strlen(tx->version));
	put_hex(writer, 5, tx->address, sizeof(tx->address)); /* As an input. */
	put_hex(writer, 6, seal->nonce, sizeof(seal->nonce));
	put_hex(writer, 7, tx->address, sizeof(tx->address)); /* As an output. */
	put_hex(writer, 9, tx->payload_sha512, sizeof(tx->payload_sha512));
	put_hex(writer, 10, seal->signer, sizeof(seal->signer));
}

static void transaction(struct writer *writer)
{
	put_message(writer, 1, transaction_header);
	put_hex(writer, 2, writer->seal->transaction_id, 64);
	put_bytes(writer, 3, writer->tx->payload.bytes, writer->tx->payload.size);
}

static void batch_header(struct writer *writer)
{
	put_hex(writer, 1, writer->seal->signer, sizeof(writer->seal->signer));
	put_hex(writer, 2, writer->seal->transaction_id, 64);
}

static void batch(struct writer *writer)
{
	put_message(writer, 1, batch_header);
	put_hex(writer, 2, writer->seal->batch_id, 64);
	put_message(writer, 3, transaction);
}

size_t etch_sawtooth_encode(uint8_t *out, const struct etch_sawtooth_tx *tx,
			    const struct etch_sawtooth_seal *seal)
{
	struct writer writer = {.tx = tx, .seal = seal, .out = out};

	put_message(&writer, 1, batch);
	return writer.size;
}

int etch_sawtooth_signer(const struct etch_key *key, uint8_t out[ETCH_SAWTOOTH_KEY_SIZE])
{
	uint8_t point[64];

	RETURN_IF_ERROR(key->ops->public_key(key->context, point));
	out[0] = 2 | (point[63] & 1);
	memcpy(&out[1], point, 32);
	return 0;
}

/* A header's id is its signature: r, then a low s. */
static int sign_header(const struct etch_key *key, uint8_t id[64], struct writer writer,
		       message header, const struct etch_entropy *entropy)
{
	struct etch_sha256 hash;
	struct etch_signature signature = {0};
	uint8_t digest[32];
	uint8_t extra[32];

	writer.hash = &hash;
	etch_sha256_init(&hash);
	header(&writer);
	etch_sha256_final(&hash, digest);

	int error = entropy->fill(entropy->context, extra, sizeof(extra));

	if (error == 0) {
		error = key->ops->sign(key->context, &signature, digest, extra);
	}
	if (error == 0) {
		error = etch_secp256k1_fold(&signature);
	}
	etch_wipe(extra, sizeof(extra));
	RETURN_IF_ERROR(error);
	memcpy(id, signature.r, 32);
	memcpy(&id[32], signature.s, 32);
	return 0;
}

int etch_sawtooth_sign(const struct etch_key *key, struct etch_sawtooth_seal *seal,
		       const struct etch_sawtooth_tx *tx, const struct etch_entropy *entropy)
{
	const struct writer writer = {.tx = tx, .seal = seal};

	RETURN_IF_ERROR(entropy->fill(entropy->context, seal->nonce, sizeof(seal->nonce)));
	RETURN_IF_ERROR(
		sign_header(key, seal->transaction_id, writer, transaction_header, entropy));
	return sign_header(key, seal->batch_id, writer, batch_header, entropy);
}
