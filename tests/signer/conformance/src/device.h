/* The one device that all conformance tests share: a secure side cannot be wiped between them. */
#ifndef CONFORMANCE_DEVICE_H
#define CONFORMANCE_DEVICE_H

#include "backend.h"
#include "signer_doubles.h"

#define SIGNER(operation, ...) device.signer.ops->operation(device.signer.context, __VA_ARGS__)

struct conformance_device {
	struct etch_signer signer;
	uint8_t address[ETCH_ADDRESS_SIZE];
	int vault_error; /**< For each write, unless the backend has its own guard. */
};

extern struct conformance_device device;
extern const uint8_t owner_key[32];

/* Each is one byte, repeated. */
#define NOTARY     0x11
#define CONTRACT   0x22 /* Its function 0x01020304 is allowed, and so are plain transfers. */
#define DOMAIN     0x33
#define DELEGATE   0x44
#define STRANGER   0x55
#define AGGREGATOR 0x66

#define MAX_VALUE 1000000

/** Allows all of the above, deployment and messages. */
void conformance_policy(struct etch_policy *out);

/** Opens the signer afresh, and provisions it if need be. Returns whether it did. */
bool device_restart(void);

/** Restarts, and has the owner put @p policy in force at the next version. */
void device_reset(struct etch_policy *policy);

void commit_tx(struct etch_tx *out, uint64_t nonce);

/** Whether s is low and the recovery id leads to the device. */
bool signed_by_device(const struct etch_signature *signature, const uint8_t digest[32]);

#endif
