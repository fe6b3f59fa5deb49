/* docs/optional/password-hashing.md says how the paper's pseudocode is read. */
#include <etch/keccak.h>
#include <etch/password_hash.h>
#include <etch/wipe.h>

#include <errno.h>
#include <string.h>

#include <psa/crypto.h>

#define SIZE     ETCH_PASSWORD_HASH_SIZE
#define KEY_SIZE 16

typedef void (*mixer)(union etch_aesctr_row *state, union etch_aesctr_row *memory, uint32_t rows);

static void mix_i(union etch_aesctr_row *state, union etch_aesctr_row *memory, uint32_t rows)
{
	for (uint32_t step = 0; step < rows; step++) {
		uint64_t row = state->words[0] % rows;
		uint8_t *written = memory[row].bytes;
		const uint8_t *read = memory[row * row % rows].bytes;

		for (size_t i = 0; i < SIZE; i++) {
			written[i] -= state->bytes[i];
		}
		for (size_t i = 0; i < SIZE; i++) {
			state->bytes[i] -= read[i] ^ state->bytes[i];
		}
	}
}

static void mix_f(union etch_aesctr_row *state, union etch_aesctr_row *memory, uint32_t rows)
{
	for (uint32_t step = 0; step < rows; step++) {
		const uint64_t *read = memory[state->words[0] % rows].words;

		for (size_t i = 0; i < SIZE / 8; i++) {
			state->words[i] -= read[i] ^ state->words[i];
		}
	}
}

static bool start_stream(psa_cipher_operation_t *stream, psa_key_id_t *key,
			 struct etch_span password, struct etch_span salt)
{
	static const uint8_t separator = 0;
	psa_key_attributes_t attributes = psa_key_attributes_init();
	struct etch_keccak hash;
	uint8_t seed[32];

	etch_keccak_init(&hash);
	etch_keccak_update(&hash, password.bytes, password.size);
	etch_keccak_update(&hash, &separator, 1);
	etch_keccak_update(&hash, salt.bytes, salt.size);
	etch_sha3_256_final(&hash, seed);

	psa_set_key_type(&attributes, PSA_KEY_TYPE_AES);
	psa_set_key_algorithm(&attributes, PSA_ALG_CTR);
	/* The same as encryption, for which PSA would rather choose the counter itself. */
	psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_DECRYPT);

	bool ok = psa_import_key(&attributes, seed, KEY_SIZE, key) == PSA_SUCCESS &&
		  psa_cipher_decrypt_setup(stream, *key, PSA_ALG_CTR) == PSA_SUCCESS &&
		  psa_cipher_set_iv(stream, &seed[KEY_SIZE], KEY_SIZE) == PSA_SUCCESS;

	etch_wipe(&hash, sizeof(hash));
	etch_wipe(seed, sizeof(seed));
	return ok;
}

/* In pieces, since Mbed TLS copies each buffer to its small heap. */
static bool add_stream(psa_cipher_operation_t *stream, union etch_aesctr_row *rows, size_t count)
{
	const size_t piece = 4;
	bool ok = true;

	for (size_t row = 0; ok && row < count; row += piece) {
		size_t size = (count - row < piece ? count - row : piece) * SIZE;
		uint8_t *bytes = (uint8_t *)&rows[row];
		size_t done;

		ok = psa_cipher_update(stream, bytes, size, bytes, size, &done) == PSA_SUCCESS &&
		     done == size;
	}
	return ok;
}

static int derive(uint8_t out[SIZE], struct etch_span password, struct etch_span salt,
		  const struct etch_aesctr_cost *cost, mixer mix)
{
	psa_cipher_operation_t stream = psa_cipher_operation_init();
	psa_key_id_t key = 0;
	union etch_aesctr_row state = {0};

	if (cost->rows == 0 || cost->passes == 0) {
		return -EINVAL;
	}
	memset(cost->memory, 0, (size_t)cost->rows * SIZE);

	bool ok = start_stream(&stream, &key, password, salt) && add_stream(&stream, &state, 1) &&
		  add_stream(&stream, cost->memory, cost->rows);

	for (uint32_t pass = 0; ok && pass < cost->passes; pass++) {
		mix(&state, cost->memory, cost->rows);
	}
	ok = ok && add_stream(&stream, &state, 1);
	if (ok) {
		memcpy(out, state.bytes, SIZE);
	}
	psa_cipher_abort(&stream);
	psa_destroy_key(key);
	etch_wipe(&state, sizeof(state));
	etch_wipe(cost->memory, (size_t)cost->rows * SIZE);
	return ok ? 0 : -EIO;
}

int etch_aesctr_i(uint8_t out[SIZE], struct etch_span password, struct etch_span salt,
		  const struct etch_aesctr_cost *cost)
{
	return derive(out, password, salt, cost, mix_i);
}

int etch_aesctr_f(uint8_t out[SIZE], struct etch_span password, struct etch_span salt,
		  const struct etch_aesctr_cost *cost)
{
	return derive(out, password, salt, cost, mix_f);
}
