/* A Hyperledger Sawtooth batch of one transaction, which one key both signs and batches. */
#ifndef ETCH_SAWTOOTH_BATCH_H
#define ETCH_SAWTOOTH_BATCH_H

#include <etch/key.h>
#include <etch/rlp.h>

#define ETCH_SAWTOOTH_ADDRESS_SIZE 35
#define ETCH_SAWTOOTH_KEY_SIZE     33

/** What signing adds. Keep it: signing again would make a second transaction. */
struct etch_sawtooth_seal {
	uint8_t signer[ETCH_SAWTOOTH_KEY_SIZE];
	uint8_t nonce[16];
	uint8_t transaction_id[64];
	uint8_t batch_id[64];
};

struct etch_sawtooth_tx {
	const char *family;
	const char *version;
	/** The one state address that it reads and writes. */
	uint8_t address[ETCH_SAWTOOTH_ADDRESS_SIZE];
	struct etch_span payload;
	uint8_t payload_sha512[64];
};

/** The compressed public key. Fails as the key does. */
int etch_sawtooth_signer(const struct etch_key *key, uint8_t out[ETCH_SAWTOOTH_KEY_SIZE]);

/** Fills in a seal whose signer is set. Fails as the key or the entropy does. */
int etch_sawtooth_sign(const struct etch_key *key, struct etch_sawtooth_seal *seal,
		       const struct etch_sawtooth_tx *tx, const struct etch_entropy *entropy);

/** Returns the size of the BatchList, and writes it unless @p out is NULL. */
size_t etch_sawtooth_encode(uint8_t *out, const struct etch_sawtooth_tx *tx,
			    const struct etch_sawtooth_seal *seal);

/** The numbers of the last two are those that the relay sends. */
enum etch_sawtooth_state {
	ETCH_SAWTOOTH_NONE = 0,
	ETCH_SAWTOOTH_PENDING = 1,
	ETCH_SAWTOOTH_COMMITTED = 2,
	ETCH_SAWTOOTH_INVALID = 3,
};

#endif
