/* Where the TLS credential is kept: credential_mbedtls.c or credential_modem.c. */
#ifndef ETCH_PORT_CREDENTIAL_H
#define ETCH_PORT_CREDENTIAL_H

#include <etch/sha256.h>
#include <etch/tls.h>

#include <stdbool.h>

/** @retval -ENOENT There is no key, and @p may_create is false. */
int etch_credential_key(uint8_t key[ETCH_TLS_KEY_SIZE], bool may_create);

int etch_credential_store(enum etch_tls_certificate which, const uint8_t *der, size_t size);

/**
 * Has the key and both certificates under CONFIG_ETCH_TLS_SEC_TAG for one handshake, and adds to
 * @p terms something that changes with them. Only the worker calls this and the rest.
 *
 * @retval -EDESTADDRREQ One of them is missing.
 */
int etch_credential_load(struct etch_sha256 *terms);
void etch_credential_unload(void);

/** A broker has accepted the certificate that was loaded last. */
void etch_credential_accepted(void);

#endif
