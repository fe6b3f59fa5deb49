/* The guard's key and policy, from provisioning through updates. */
#ifndef ETCH_GUARD_ACCOUNT_H
#define ETCH_GUARD_ACCOUNT_H

#include <etch/guard.h>

/** Reads the vault, unless that is done. It takes no curve arithmetic. */
int etch_guard_load_stored(struct etch_guard *guard);

/** Also checks that the backend holds the account's key. */
int etch_guard_load(struct etch_guard *guard);

/* Operations of struct etch_signer_ops. */
int etch_guard_provision(void *context, const uint8_t *policy, size_t size);
int etch_guard_identity(void *context, struct etch_identity *out);
int etch_guard_stored_identity(void *context, struct etch_identity *out);
int etch_guard_update_policy(void *context, const uint8_t *policy, size_t size,
			     const uint8_t signature[65]);

#endif
