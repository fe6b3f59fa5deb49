/* The account's key under its policy, in this image or behind a trust boundary. */
#ifndef ETCH_SIGNER_H
#define ETCH_SIGNER_H

#include <etch/key.h>
#include <etch/policy.h>

struct etch_identity {
	uint8_t address[ETCH_ADDRESS_SIZE];
	struct etch_terms terms;
	enum etch_protection protection;
	/** The key signs for development and test chains only. */
	bool development;
};

/** Each operation returns 0, an errno listed here, or the backend's or vault's own. */
struct etch_signer_ops {
	/**
	 * Makes the key, or adopts the one that the backend holds, and sets the policy. Repeating
	 * it with the same policy succeeds.
	 *
	 * @retval -EEXIST Another policy is set.
	 * @retval -EINVAL The policy is malformed.
	 * @retval -EPERM  The key would be a development key, and the chain is not for testing.
	 */
	int (*provision)(void *context, const uint8_t *policy, size_t size);

	/** @retval -ENOENT Not provisioned. */
	int (*identity)(void *context, struct etch_identity *out);

	/**
	 * @retval -EPERM  The signature is not the owner's, or the update changes the chain.
	 * @retval -EALREADY The version does not rise.
	 */
	int (*update_policy)(void *context, const uint8_t *policy, size_t size,
			     const uint8_t signature[65]);

	/**
	 * Whether the policy allows the transaction, budget aside. Signs and reserves nothing.
	 *
	 * @retval -EPERM  Not this chain, destination, selector, value or authorisation.
	 * @retval -ERANGE The gas limit times the fee cap is over the ceiling.
	 */
	int (*check)(void *context, const struct etch_tx *tx);

	/**
	 * Fails as check does, and reserves the worst cost before the signature leaves.
	 *
	 * @retval -EAGAIN The budget must refill first.
	 */
	int (*sign_tx)(void *context, struct etch_signature *out, const struct etch_tx *tx);
};

struct etch_signer {
	const char *backend;
	const struct etch_signer_ops *ops;
	void *context;
};

#endif
