/* Replies as they come must be refused. With a true MAC, they reach decryption and unpadding. */
#include "fuzzer.h"
#include <etch/se05x_scp03.h>

#include <errno.h>
#include <mbedtls/cmac.h>
#include <psa/crypto.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct etch_scp03_keys keys;
	static const struct etch_scp03 open_session;
	uint8_t proof[ETCH_SCP03_AUTHENTICATE_SIZE];
	struct etch_scp03 session;
	uint8_t message[16 + 256 + 10] = {0};
	uint8_t plain[256 + 10];
	uint8_t mac[16];

	if (size > 256 || psa_crypto_init() != PSA_SUCCESS) {
		return 0;
	}
	if (etch_scp03_start(&session, proof, &keys, keys.enc, data, size) == 0 ||
	    etch_scp03_unwrap(&open_session, plain, data, size) != -EBADMSG) {
		abort();
	}

	uint8_t *reply = &message[16];

	memcpy(reply, data, size);
	reply[size] = 0x90;
	mbedtls_cipher_cmac(mbedtls_cipher_info_from_type(MBEDTLS_CIPHER_AES_128_ECB),
			    open_session.reply_mac, 128, message, 16 + size + 2, mac);
	memcpy(&reply[size], mac, 8);
	reply[size + 8] = 0x90;

	int result = etch_scp03_unwrap(&open_session, plain, reply, size + 10);
	bool padded = result >= 0 && (size_t)result < size && size - result <= 16 &&
		      plain[result] == 0x80;

	if (size == 0 ? result != 0 : result != -EBADMSG && !padded) {
		abort();
	}
	return 0;
}
