/* The non-secure side of the boundary: a signer that passes each operation on. */
#ifndef ETCH_SIGNER_CLIENT_H
#define ETCH_SIGNER_CLIENT_H

#include <etch/signer_wire.h>

/** Returns the reply's size or a negative errno. */
typedef int (*etch_signer_transport)(uint8_t reply[ETCH_REPLY_MAX], enum etch_request type,
				     const uint8_t *request, size_t size);

struct etch_signer_client {
	etch_signer_transport transport;
	uint8_t request[ETCH_REQUEST_MAX];
	uint8_t reply[ETCH_REPLY_MAX];
};

/** The signer's operations also give -EMSGSIZE for a request over ETCH_REQUEST_MAX. */
void etch_signer_client_open(struct etch_signer_client *client, struct etch_signer *out,
			     etch_signer_transport transport);

#endif
