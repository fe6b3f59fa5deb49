/* The calls of etch/tls.h, which check what they are given wherever it is then kept. */
#include "credential.h"
#include "device.h"
#include "worker.h"

#include <zephyr/sys/byteorder.h>

static int vouch_for_key(uint8_t key[ETCH_TLS_KEY_SIZE], uint8_t voucher[65])
{
	const struct etch_signer *signer = etch_device_signer();
	struct etch_signature signature;

	RETURN_IF_ERROR(etch_credential_key(key, true));
	RETURN_IF_ERROR(signer->ops->vouch(signer->context, &signature, key));
	BUILD_ASSERT(sizeof(signature) == 65);
	memcpy(voucher, &signature, sizeof(signature));
	return 0;
}

int etch_tls_key(uint8_t key[ETCH_TLS_KEY_SIZE], uint8_t voucher[65])
{
	RETURN_IF_ERROR(etch_device_lock());

	bool provisioned = etch_notary_identity(etch_device_notary()) != NULL;
	int error = provisioned ? vouch_for_key(key, voucher) : -ENOENT;

	etch_device_unlock();
	return error;
}

/* Catches PEM and a lost piece. The handshake does the real parsing. */
static int check_framing(const uint8_t *der, size_t size)
{
	if (size > ETCH_TLS_CERTIFICATE_MAX) {
		return -EMSGSIZE;
	}

	bool short_form = size > 3 && der[1] == 0x81 && der[2] == size - 3;
	bool long_form = size > 4 && der[1] == 0x82 && sys_get_be16(&der[2]) == size - 4;

	return (short_form || long_form) && der[0] == 0x30 ? 0 : -EBADMSG;
}

static int check_key(const uint8_t *der, size_t size)
{
	uint8_t key[ETCH_TLS_KEY_SIZE];

	RETURN_IF_ERROR(etch_credential_key(key, false));
	for (size_t i = 0; i + sizeof(key) <= size; i++) {
		if (memcmp(&der[i], key, sizeof(key)) == 0) {
			return 0;
		}
	}
	return -EPERM;
}

static int store(enum etch_tls_certificate which, const uint8_t *der, size_t size)
{
	RETURN_IF_ERROR(etch_device_lock());

	int error = check_framing(der, size);

	if (error == 0 && which == ETCH_TLS_DEVICE) {
		error = check_key(der, size);
	}
	if (error == 0) {
		error = etch_credential_store(which, der, size);
	}
	etch_device_unlock();
	if (error == 0) {
		etch_worker_reconnect();
	}
	return error;
}

int etch_tls_set_authority(const uint8_t *der, size_t size)
{
	return store(ETCH_TLS_AUTHORITY, der, size);
}

int etch_tls_set_certificate(const uint8_t *der, size_t size)
{
	return store(ETCH_TLS_DEVICE, der, size);
}
