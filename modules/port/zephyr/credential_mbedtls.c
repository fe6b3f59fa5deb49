/* The TLS key lives in PSA's key store, and the certificates in settings. */
#include "credential.h"

#include <etch/error.h>
#include <etch/wipe.h>

#include <psa/crypto.h>
#include <zephyr/logging/log.h>
#include <zephyr/net/tls_credentials.h>
#include <zephyr/settings/settings.h>

LOG_MODULE_DECLARE(etch, CONFIG_ETCH_LOG_LEVEL);

#define AUTHORITY "etch/v1/ca"
#define NEWEST    "etch/v1/cert"
#define PROVEN    "etch/v1/proven"
#define KEY_ID    ((psa_key_id_t)CONFIG_ETCH_TLS_KEY_ID)
#define TAG       CONFIG_ETCH_TLS_SEC_TAG

/* RFC 5915's ECPrivateKey on P-256: the one form in which Zephyr's sockets take a key. */
static struct private_key {
	uint8_t head[7];
	uint8_t secret[32];
	uint8_t curve[12];
} private_key = {
	.head = {0x30, 0x31, 0x02, 0x01, 0x01, 0x04, 0x20},
	.curve = {0xa0, 0x0a, 0x06, 0x08, 0x2a, 0x86, 0x48, 0xce, 0x3d, 0x03, 0x01, 0x07},
};

static struct certificate {
	uint8_t der[ETCH_TLS_CERTIFICATE_MAX];
	size_t size;
} authority, own;

/* Whether the last handshake offered the newest certificate and has not been seen to succeed. */
static bool newest_in_doubt;

static int from_psa(psa_status_t status)
{
	if (status == PSA_ERROR_INVALID_HANDLE) {
		return -ENOENT;
	}
	return status == PSA_SUCCESS ? 0 : -EIO;
}

static int public_key(uint8_t out[ETCH_TLS_KEY_SIZE])
{
	size_t size;

	return from_psa(psa_export_public_key(KEY_ID, out, ETCH_TLS_KEY_SIZE, &size));
}

static int generate_key(void)
{
	psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;
	psa_key_id_t id;

	psa_set_key_id(&attributes, KEY_ID);
	psa_set_key_type(&attributes, PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_SECP_R1));
	psa_set_key_bits(&attributes, 256);
	psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_EXPORT);
	return from_psa(psa_generate_key(&attributes, &id));
}

int etch_credential_key(uint8_t key[ETCH_TLS_KEY_SIZE], bool may_create)
{
	int error = public_key(key);

	if (error != -ENOENT || !may_create) {
		return error;
	}
	RETURN_IF_ERROR(generate_key());
	return public_key(key);
}

int etch_credential_store(enum etch_tls_certificate which, const uint8_t *der, size_t size)
{
	return settings_save_one(which == ETCH_TLS_AUTHORITY ? AUTHORITY : NEWEST, der, size);
}

static int load(struct certificate *out, const char *setting)
{
	ssize_t size = settings_load_one(setting, out->der, sizeof(out->der));

	if (size <= 0 || size > sizeof(out->der)) {
		return size < 0 ? (int)size : -ENOENT;
	}
	out->size = size;
	return 0;
}

/* A renewal that the broker refuses must not cut the device off. */
static int load_own(void)
{
	newest_in_doubt = !newest_in_doubt || load(&own, PROVEN) != 0;
	return newest_in_doubt ? load(&own, NEWEST) : 0;
}

static int load_all(void)
{
	size_t size;

	RETURN_IF_ERROR(load(&authority, AUTHORITY));
	RETURN_IF_ERROR(load_own());
	return from_psa(
		psa_export_key(KEY_ID, private_key.secret, sizeof(private_key.secret), &size));
}

int etch_credential_load(struct etch_sha256 *terms)
{
	int error = load_all();

	if (error == -ENOENT) {
		LOG_WRN("The TLS key, its certificate or the authority's is missing");
		return -EDESTADDRREQ;
	}
	RETURN_IF_ERROR(error);
	etch_sha256_update(terms, authority.der, authority.size);
	etch_sha256_update(terms, own.der, own.size);
	RETURN_IF_ERROR(tls_credential_add(TAG, TLS_CREDENTIAL_CA_CERTIFICATE, authority.der,
					   authority.size));
	RETURN_IF_ERROR(
		tls_credential_add(TAG, TLS_CREDENTIAL_PUBLIC_CERTIFICATE, own.der, own.size));
	return tls_credential_add(TAG, TLS_CREDENTIAL_PRIVATE_KEY, &private_key,
				  sizeof(private_key));
}

void etch_credential_unload(void)
{
	(void)tls_credential_delete(TAG, TLS_CREDENTIAL_CA_CERTIFICATE);
	(void)tls_credential_delete(TAG, TLS_CREDENTIAL_PUBLIC_CERTIFICATE);
	(void)tls_credential_delete(TAG, TLS_CREDENTIAL_PRIVATE_KEY);
	etch_wipe(private_key.secret, sizeof(private_key.secret));
}

void etch_credential_accepted(void)
{
	/* The authority's buffer is free after a handshake. Comparing spares the flash a write. */
	struct certificate *proven = &authority;

	if (load(proven, PROVEN) != 0 || proven->size != own.size ||
	    memcmp(proven->der, own.der, own.size) != 0) {
		(void)settings_save_one(PROVEN, own.der, own.size);
	}
	newest_in_doubt = false;
}
