/* The link's side of etch/tls.h. Only the worker calls these. */
#ifndef ETCH_PORT_CREDENTIAL_H
#define ETCH_PORT_CREDENTIAL_H

/**
 * Puts the key and both certificates under CONFIG_ETCH_TLS_SEC_TAG, for one handshake.
 *
 * @retval -EDESTADDRREQ One of them is missing.
 */
int etch_credential_load(void);
void etch_credential_unload(void);

/** A broker has accepted the certificate that was loaded last. */
void etch_credential_accepted(void);

#endif
