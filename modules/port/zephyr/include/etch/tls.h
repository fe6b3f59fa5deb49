/* The device's TLS credential. Needs CONFIG_ETCH_TLS; the notes in etch.h apply. */
#ifndef ETCH_TLS_H
#define ETCH_TLS_H

#include <stddef.h>
#include <stdint.h>

#define ETCH_TLS_KEY_SIZE        65
#define ETCH_TLS_CERTIFICATE_MAX 2048

/**
 * Gives the public P-256 key, which the first call makes, and the account key's signature over it.
 *
 * @retval -ENOENT Not provisioned.
 */
int etch_tls_key(uint8_t key[ETCH_TLS_KEY_SIZE], uint8_t voucher[65]);

/**
 * Stores the certificate, in DER, of the authority that signs the broker's.
 *
 * @retval -EBADMSG  It is not one whole DER sequence.
 * @retval -EMSGSIZE It is over ETCH_TLS_CERTIFICATE_MAX bytes.
 */
int etch_tls_set_authority(const uint8_t *der, size_t size);

/**
 * Stores or renews the device's certificate. Except in a modem, the last one that a broker accepted
 * is kept, and is tried in turn with the new one until a broker accepts that. Fails as the above
 * does, or:
 *
 * @retval -EPERM  It is for another key.
 * @retval -ENOENT There is no key yet.
 */
int etch_tls_set_certificate(const uint8_t *der, size_t size);

/*
 * With CONFIG_ETCH_TLS_OFFLOAD, the application defines the next two, and the calls above use them.
 * They act on CONFIG_ETCH_TLS_SEC_TAG, return 0 or a negative errno, and must not call Etch. If
 * they are not defined, the calls above give -ENOTSUP, and the modem must be loaded another way.
 */

enum etch_tls_certificate {
	ETCH_TLS_AUTHORITY,
	ETCH_TLS_DEVICE,
};

/** Gives the modem's public P-256 key as an uncompressed point. Makes a key only if it has none. */
int etch_modem_key(uint8_t key[ETCH_TLS_KEY_SIZE]);

/** Stores a certificate in the modem, in place of the last one of its kind. */
int etch_modem_store(enum etch_tls_certificate which, const uint8_t *der, size_t size);

#endif
