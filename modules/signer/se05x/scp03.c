#include <etch/se05x_scp03.h>

#include <etch/big_endian.h>
#include <etch/wipe.h>

#include <errno.h>
#include <psa/crypto.h>
#include <string.h>

enum {
	BLOCK = 16,
	MAC_SIZE = 8,
	STATUS_SIZE = 2,
	CLASS_SECURE = 0x04,
	PADDING_MARK = 0x80,
	REPLY_IV_MARK = 0x80,

	/* The reply to INITIALIZE UPDATE, which may end in a counter. */
	CARD_CHALLENGE_AT = 13,
	CARD_CRYPTOGRAM_AT = 21,
	CARD_REPLY_SIZE = 29,
	CARD_COUNTER_SIZE = 3,
};

enum derivation {
	CARD_CRYPTOGRAM = 0x00,
	HOST_CRYPTOGRAM = 0x01,
	SESSION_ENC = 0x04,
	SESSION_MAC = 0x06,
	SESSION_REPLY_MAC = 0x07,
};

static const uint8_t zero_block[BLOCK];

/* Keys live in PSA for one operation, so an abandoned session holds no slot. */
static bool import(psa_key_id_t *out, const uint8_t *key, psa_algorithm_t algorithm,
		   psa_key_usage_t usage)
{
	psa_key_attributes_t attributes = psa_key_attributes_init();

	psa_set_key_type(&attributes, PSA_KEY_TYPE_AES);
	psa_set_key_algorithm(&attributes, algorithm);
	psa_set_key_usage_flags(&attributes, usage);
	return psa_import_key(&attributes, key, ETCH_SCP03_KEY_SIZE, out) == PSA_SUCCESS;
}

static bool cmac(uint8_t out[BLOCK], const uint8_t *key, const uint8_t first[BLOCK],
		 const uint8_t *rest, size_t size, const uint8_t *status)
{
	psa_mac_operation_t operation = psa_mac_operation_init();
	psa_key_id_t id = 0;
	size_t written;
	bool done = import(&id, key, PSA_ALG_CMAC, PSA_KEY_USAGE_SIGN_MESSAGE) &&
		    psa_mac_sign_setup(&operation, id, PSA_ALG_CMAC) == PSA_SUCCESS &&
		    psa_mac_update(&operation, first, BLOCK) == PSA_SUCCESS &&
		    (size == 0 || psa_mac_update(&operation, rest, size) == PSA_SUCCESS) &&
		    (!status || psa_mac_update(&operation, status, STATUS_SIZE) == PSA_SUCCESS) &&
		    psa_mac_sign_finish(&operation, out, BLOCK, &written) == PSA_SUCCESS;

	psa_mac_abort(&operation);
	psa_destroy_key(id);
	return done;
}

static bool cbc(uint8_t *out, psa_key_usage_t direction, const uint8_t *key,
		const uint8_t iv[BLOCK], const uint8_t *blocks, size_t size)
{
	const psa_algorithm_t mode = PSA_ALG_CBC_NO_PADDING;
	psa_cipher_operation_t operation = psa_cipher_operation_init();
	psa_key_id_t id = 0;
	size_t written = 0;
	size_t last = 0;
	bool done =
		import(&id, key, mode, direction) &&
		(direction == PSA_KEY_USAGE_ENCRYPT
			 ? psa_cipher_encrypt_setup(&operation, id, mode)
			 : psa_cipher_decrypt_setup(&operation, id, mode)) == PSA_SUCCESS &&
		psa_cipher_set_iv(&operation, iv, BLOCK) == PSA_SUCCESS &&
		psa_cipher_update(&operation, blocks, size, out, size, &written) == PSA_SUCCESS &&
		psa_cipher_finish(&operation, &out[written], size - written, &last) == PSA_SUCCESS;

	psa_cipher_abort(&operation);
	psa_destroy_key(id);
	return done;
}

static bool encrypt_block(uint8_t out[BLOCK], const uint8_t *key, const uint8_t block[BLOCK])
{
	return cbc(out, PSA_KEY_USAGE_ENCRYPT, key, zero_block, block, BLOCK);
}

static bool same_mac(const uint8_t *a, const uint8_t *b)
{
	volatile uint8_t difference = 0;

	for (size_t i = 0; i < MAC_SIZE; i++) {
		difference |= a[i] ^ b[i];
	}
	return difference == 0;
}

static bool derive(uint8_t out[BLOCK], const uint8_t *key, enum derivation purpose,
		   const uint8_t challenges[BLOCK])
{
	uint8_t bits = purpose <= HOST_CRYPTOGRAM ? 8 * MAC_SIZE : 8 * ETCH_SCP03_KEY_SIZE;
	const uint8_t label[BLOCK] = {[11] = (uint8_t)purpose, [14] = bits, [15] = 1};

	return cmac(out, key, label, challenges, BLOCK, NULL);
}

static bool append_mac(struct etch_scp03 *session, uint8_t *command, size_t size)
{
	uint8_t mac[BLOCK];

	if (!cmac(mac, session->mac, session->chain, command, size, NULL)) {
		return false;
	}
	memcpy(session->chain, mac, BLOCK);
	memcpy(&command[size], mac, MAC_SIZE);
	return true;
}

static bool make_iv(uint8_t out[BLOCK], const struct etch_scp03 *session, uint8_t mark)
{
	uint8_t block[BLOCK] = {mark};

	etch_put_be32(&block[BLOCK - sizeof(session->counter)], session->counter);
	return encrypt_block(out, session->enc, block);
}

int etch_scp03_start(struct etch_scp03 *session, uint8_t out[ETCH_SCP03_AUTHENTICATE_SIZE],
		     const struct etch_scp03_keys *keys,
		     const uint8_t challenge[ETCH_SCP03_CHALLENGE_SIZE], const uint8_t *reply,
		     size_t size)
{
	static const uint8_t authenticate[] = {0x84, 0x82, 0x33, 0x00, 2 * MAC_SIZE};
	uint8_t challenges[BLOCK];
	uint8_t cryptogram[BLOCK];

	if (size != CARD_REPLY_SIZE && size != CARD_REPLY_SIZE + CARD_COUNTER_SIZE) {
		return -EBADMSG;
	}
	*session = (struct etch_scp03){0};
	memcpy(challenges, challenge, ETCH_SCP03_CHALLENGE_SIZE);
	memcpy(&challenges[ETCH_SCP03_CHALLENGE_SIZE], &reply[CARD_CHALLENGE_AT],
	       ETCH_SCP03_CHALLENGE_SIZE);
	if (psa_crypto_init() != PSA_SUCCESS ||
	    !derive(session->mac, keys->mac, SESSION_MAC, challenges) ||
	    !derive(cryptogram, session->mac, CARD_CRYPTOGRAM, challenges)) {
		return -EIO;
	}
	if (!same_mac(cryptogram, &reply[CARD_CRYPTOGRAM_AT])) {
		return -EACCES;
	}
	if (!derive(session->enc, keys->enc, SESSION_ENC, challenges) ||
	    !derive(session->reply_mac, keys->mac, SESSION_REPLY_MAC, challenges) ||
	    !derive(cryptogram, session->mac, HOST_CRYPTOGRAM, challenges)) {
		return -EIO;
	}
	memcpy(out, authenticate, sizeof(authenticate));
	memcpy(&out[sizeof(authenticate)], cryptogram, MAC_SIZE);
	return append_mac(session, out, sizeof(authenticate) + MAC_SIZE) ? 0 : -EIO;
}

static bool encrypt_data(const struct etch_scp03 *session, uint8_t *out,
			 const struct etch_apdu *command, size_t padded_size)
{
	uint8_t padded[ETCH_SCP03_DATA_MAX + 1] = {0};
	uint8_t iv[BLOCK];

	memcpy(padded, command->data, command->size);
	padded[command->size] = PADDING_MARK;

	bool done = make_iv(iv, session, 0) &&
		    cbc(out, PSA_KEY_USAGE_ENCRYPT, session->enc, iv, padded, padded_size);

	etch_wipe(padded, sizeof(padded));
	return done;
}

int etch_scp03_wrap(struct etch_scp03 *session, uint8_t out[ETCH_SCP03_COMMAND_MAX],
		    const struct etch_apdu *command)
{
	size_t padded_size = command->size == 0 ? 0 : (command->size / BLOCK + 1) * BLOCK;
	size_t size = sizeof(command->header);

	if (command->size > ETCH_SCP03_DATA_MAX) {
		return -EMSGSIZE;
	}
	if (command->size > 0 || !session->skips_empty_commands) {
		session->counter++;
	}
	memcpy(out, command->header, size);
	out[0] |= CLASS_SECURE;
	if (command->extended) {
		out[size++] = 0;
		out[size++] = 0;
	}
	out[size++] = (uint8_t)(padded_size + MAC_SIZE);
	if ((padded_size > 0 && !encrypt_data(session, &out[size], command, padded_size)) ||
	    !append_mac(session, out, size + padded_size)) {
		return -EIO;
	}
	size += padded_size + MAC_SIZE;
	if (command->extended) {
		out[size++] = 0;
		out[size++] = 0;
	}
	return (int)size;
}

int etch_scp03_unwrap(const struct etch_scp03 *session, uint8_t *out, const uint8_t *reply,
		      size_t size)
{
	uint8_t mac[BLOCK];
	uint8_t iv[BLOCK];

	if (size % BLOCK != MAC_SIZE + STATUS_SIZE) {
		return -EBADMSG;
	}
	size -= MAC_SIZE + STATUS_SIZE;
	if (!cmac(mac, session->reply_mac, session->chain, reply, size, &reply[size + MAC_SIZE])) {
		return -EIO;
	}
	if (!same_mac(mac, &reply[size])) {
		return -EBADMSG;
	}
	if (size == 0) {
		return 0;
	}
	if (!make_iv(iv, session, REPLY_IV_MARK) ||
	    !cbc(out, PSA_KEY_USAGE_DECRYPT, session->enc, iv, reply, size)) {
		return -EIO;
	}

	size_t mark = size - 1;

	while (mark % BLOCK > 0 && out[mark] == 0) {
		mark--;
	}
	return out[mark] == PADDING_MARK ? (int)mark : -EBADMSG;
}

int etch_scp03_put_key(uint8_t out[ETCH_SCP03_PUT_KEY_SIZE],
		       uint8_t expected[ETCH_SCP03_KEY_CHECK_SIZE], uint8_t version,
		       const struct etch_scp03_keys *current, const struct etch_scp03_keys *next)
{
	enum {
		TYPE_AES = 0x88,
		CHECK_SIZE = 3,
	};
	const uint8_t *const keys[] = {next->enc, next->mac, next->dek};
	uint8_t ones[BLOCK];
	uint8_t check[BLOCK];

	memset(ones, 1, sizeof(ones));
	*out++ = version;
	*expected++ = version;
	for (size_t i = 0; i < sizeof(keys) / sizeof(keys[0]); i++) {
		*out++ = TYPE_AES;
		*out++ = 1 + ETCH_SCP03_KEY_SIZE;
		*out++ = ETCH_SCP03_KEY_SIZE;
		if (!encrypt_block(out, current->dek, keys[i]) ||
		    !encrypt_block(check, keys[i], ones)) {
			return -EIO;
		}
		out += ETCH_SCP03_KEY_SIZE;
		*out++ = CHECK_SIZE;
		memcpy(out, check, CHECK_SIZE);
		memcpy(expected, check, CHECK_SIZE);
		out += CHECK_SIZE;
		expected += CHECK_SIZE;
	}
	return 0;
}
