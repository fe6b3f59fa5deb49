/* The account's key under its policy, in this image or behind a trust boundary. */
#ifndef ETCH_SIGNER_H
#define ETCH_SIGNER_H

#include <etch/identity.h>
#include <etch/key.h>
#include <etch/message.h>

/**
 * For one thread at a time. Each operation returns 0, an errno listed with it, the backend's or
 * vault's own, or one of these:
 *
 * -ENOENT  Not provisioned.
 * -ENODEV  The backend no longer holds the key that was provisioned.
 * -ENOTSUP The vault is damaged, or of a later format.
 * -EIO     The backend gave a signature that is not the key's.
 */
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
	 * @retval -ERANGE The gas limit times the fee cap is over the ceiling, or the cost is more
	 *                 than the whole budget.
	 * @retval -EINVAL As etch_tx_validate().
	 * @retval -EMSGSIZE Signed, it would be over ETCH_TX_SIZE_MAX.
	 */
	int (*check)(void *context, const struct etch_tx *tx);

	/**
	 * Fails as check does, and reserves the worst cost before the signature leaves.
	 *
	 * @retval -EAGAIN The budget must refill first.
	 */
	int (*sign_tx)(void *context, struct etch_signature *out, const struct etch_tx *tx);

	/**
	 * Signs a batch's header and root as EIP-712 data, for the policy's chain, contract and
	 * aggregator. It takes nothing from the budget. -EPERM unless the policy has an aggregator.
	 */
	int (*sign_commitment)(void *context, struct etch_signature *out,
			       const uint8_t commitment[ETCH_COMMITMENT_SIZE]);

	/**
	 * Keeps the budget's refill across a restart. Call it whenever the device is awake anyway:
	 * it is cheap, writes seldom, and needs no timer of its own.
	 */
	int (*tick)(void *context);

	/** An EIP-191 personal message. -EPERM unless the policy allows messages. */
	int (*sign_message)(void *context, struct etch_signature *out,
			    const struct etch_data *message);

	/** EIP-712 data, by the hash of its struct. -EPERM unless the policy names the domain. */
	int (*sign_typed)(void *context, struct etch_signature *out, const uint8_t domain[32],
			  const uint8_t struct_hash[32]);

	/** EIP-7702. -EPERM unless it is for the policy's chain and one of its delegates. */
	int (*sign_authorization)(void *context, struct etch_signature *out,
				  const struct etch_authorization *authorization);

	/** Signs the notice "Etch TLS key v1\n" for an uncompressed P-256 key, under any policy. */
	int (*vouch)(void *context, struct etch_signature *out, const uint8_t tls_key[65]);

	/** Signs the notice "Etch uplink v1\n" for the hash of a message, under any policy. */
	int (*sign_uplink)(void *context, struct etch_signature *out, const uint8_t hash[32]);

	/* The rest serve deep sleep, and may be NULL. */

	/** The identity as stored. It leaves the key alone, which the first signature checks. */
	int (*stored_identity)(void *context, struct etch_identity *out);

	/** What the relay must sign with the time. It holds until answered, or more is spent. */
	int (*challenge)(void *context, uint8_t out[ETCH_TIME_CHALLENGE_SIZE]);

	/**
	 * Refills the budget for the time since the last such call, by whichever of the two clocks
	 * has advanced less. -EPERM unless the policy's relay signed it for the open challenge.
	 */
	int (*refill)(void *context, const struct etch_signed_time *time);
};

struct etch_signer {
	const char *backend;
	const struct etch_signer_ops *ops;
	void *context;
};

#endif
