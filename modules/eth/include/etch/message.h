/* What an account signs besides transactions. */
#ifndef ETCH_MESSAGE_H
#define ETCH_MESSAGE_H

#include <etch/tx.h>

/** The most that etch_authorization_put() writes. */
#define ETCH_AUTHORIZATION_SIZE_MAX 108

/** EIP-7702: the signer's account runs the delegate's code. */
struct etch_authorization {
	uint64_t chain_id;
	uint8_t delegate[ETCH_ADDRESS_SIZE];
	/** In the account's own transaction, one more than that transaction's nonce. */
	uint64_t nonce;
};

/** Starts the hash of an EIP-191 personal message of @p size bytes, which come next. */
void etch_message_hash_start(struct etch_keccak *hash, size_t size);

/** EIP-712. */
void etch_typed_digest(uint8_t out[32], const uint8_t domain[32], const uint8_t struct_hash[32]);

void etch_authorization_digest(uint8_t out[32], const struct etch_authorization *authorization);

/** Write and read one item of a transaction's authorizations. */
void etch_authorization_put(struct etch_rlp_writer *writer,
			    const struct etch_authorization *authorization,
			    const struct etch_signature *signature);
void etch_authorization_get(struct etch_rlp_reader *reader, struct etch_authorization *out);

/** r, s and a v of 27 or 28, as contracts and wallets take a message's signature. */
void etch_signature_pack(uint8_t out[65], const struct etch_signature *signature);

#endif
