/* The secure side of the boundary. It trusts nothing in a request. */
#ifndef ETCH_SIGNER_SERVICE_H
#define ETCH_SIGNER_SERVICE_H

#include <etch/guard.h>
#include <etch/signer_wire.h>

struct etch_signer_service {
	struct etch_guard guard;
	struct etch_signer signer;
	uint8_t request[ETCH_REQUEST_MAX];
	/* A transaction or message whose bytes are still arriving. Any other request ends it. */
	struct {
		size_t due;
		bool is_message;
		struct etch_tx tx; /* Points into the request. */
		struct etch_keccak hash;
	} stream;
};

void etch_signer_service_open(struct etch_signer_service *service,
			      const struct etch_guard_config *config);

/**
 * Reads each byte of @p request at most once, and in order.
 *
 * @return The reply's size, the signer's error, -EINVAL for a malformed request, or -EMSGSIZE.
 */
int etch_signer_service_call(struct etch_signer_service *service, uint8_t reply[ETCH_REPLY_MAX],
			     int32_t type, const struct etch_data *request);

#endif
