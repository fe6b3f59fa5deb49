/* The modem holds the key and the certificates, and only the application knows how to reach it. */
#include "credential.h"

#include <errno.h>
#include <zephyr/sys/atomic.h>
#include <zephyr/toolchain.h>

static atomic_t changes;

__weak int etch_modem_key(uint8_t key[ETCH_TLS_KEY_SIZE])
{
	return -ENOTSUP;
}

__weak int etch_modem_store(enum etch_tls_certificate which, const uint8_t *der, size_t size)
{
	return -ENOTSUP;
}

int etch_credential_key(uint8_t key[ETCH_TLS_KEY_SIZE], bool may_create)
{
	return etch_modem_key(key);
}

int etch_credential_store(enum etch_tls_certificate which, const uint8_t *der, size_t size)
{
	int error = etch_modem_store(which, der, size);

	atomic_inc(&changes);
	return error;
}

int etch_credential_load(struct etch_sha256 *terms)
{
	atomic_val_t count = atomic_get(&changes);

	etch_sha256_update(terms, (const uint8_t *)&count, sizeof(count));
	return 0;
}

void etch_credential_unload(void)
{
}

void etch_credential_accepted(void)
{
}
