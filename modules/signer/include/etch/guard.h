/* The signer that enforces the policy, in front of any key backend. */
#ifndef ETCH_GUARD_H
#define ETCH_GUARD_H

#include <etch/budget.h>
#include <etch/signer.h>

/** The largest item that the guard puts in its vault. */
#define ETCH_VAULT_ITEM_MAX (1 + ETCH_ADDRESS_SIZE + ETCH_POLICY_SIZE_MAX)

/** What these point to must outlive the guard. */
struct etch_guard_config {
	struct etch_key key;
	const struct etch_vault *vault;
	const struct etch_clock *clock;
	/** Hedges each signature. NULL gives plain RFC 6979 and a development key, for tests. */
	const struct etch_entropy *entropy;
	/** The guard runs behind a trust boundary. */
	bool isolated;
};

struct etch_guard {
	struct etch_guard_config config;
	struct etch_policy policy;
	struct etch_budget budget;
	/* As the vault holds it, up to the end of the policy. */
	struct {
		uint8_t format;
		uint8_t address[ETCH_ADDRESS_SIZE];
		uint8_t policy[ETCH_POLICY_SIZE_MAX];
	} account;
	uint32_t checksum; /* Of the policy, in both its forms. */
	uint16_t policy_size;
	uint8_t public_key[64];
	bool development;
	bool loaded;
	bool key_is_checked; /* The backend's key is the account's. It lapses with loaded. */
};

/** Touches neither key nor vault: the first operation does, and after a failure so does the next.
 */
void etch_guard_open(struct etch_guard *guard, struct etch_signer *out,
		     const struct etch_guard_config *config);

/*
 * For code on the guard's own side of a trust boundary, which must hash bytes as they arrive. These
 * fail as sign_tx and sign_message do.
 */

/** @p hash has had etch_tx_hash_start() and the calldata of @p tx; NULL reads it all here. */
int etch_guard_finish_tx(struct etch_guard *guard, struct etch_signature *out,
			 struct etch_keccak *hash, const struct etch_tx *tx);

int etch_guard_start_message(struct etch_guard *guard, struct etch_keccak *hash, size_t size);
int etch_guard_finish_message(struct etch_guard *guard, struct etch_signature *out,
			      struct etch_keccak *hash);

#endif
