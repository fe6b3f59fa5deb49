/* EIP-712: the two hashes that a signer's sign_typed takes. */
#ifndef ETCH_TYPED_DATA_H
#define ETCH_TYPED_DATA_H

#include <etch/abi.h>

/** What is NULL or 0 is left out of the domain's type. */
struct etch_domain {
	const char *name;
	const char *version;
	uint64_t chain_id;
	const uint8_t *verifying_contract; /**< 20 bytes. */
	const uint8_t *salt;               /**< 32 bytes. */
};

void etch_domain_separator(uint8_t out[32], const struct etch_domain *domain);

/**
 * hashStruct. Each level of nesting takes about 300 bytes of stack.
 *
 * @retval -ERANGE An integer does not fit its Solidity type.
 * @retval -EINVAL A type is unknown, nested too deep or has no signature, or items are NULL.
 */
int etch_typed_hash(uint8_t out[32], const struct etch_abi_type *type, const void *value);

#endif
