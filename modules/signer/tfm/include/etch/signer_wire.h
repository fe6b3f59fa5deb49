/* What crosses the trust boundary. No request carries a digest to sign. */
#ifndef ETCH_SIGNER_WIRE_H
#define ETCH_SIGNER_WIRE_H

#include <etch/signer.h>

/** Holds a transaction's fields with about 1,100 bytes of access list and authorisations. */
#define ETCH_REQUEST_MAX 1536
#define ETCH_REPLY_MAX   200

/** How much calldata goes with the fields: a commit takes one call. */
#define ETCH_REQUEST_CALLDATA_MAX 132

/** A request is a run of RLP items. A signature comes back as r, s and the recovery id. */
enum etch_request {
	ETCH_REQUEST_PROVISION = 1,   /* policy */
	ETCH_REQUEST_IDENTITY = 2,    /* nothing */
	ETCH_REQUEST_UPDATE = 3,      /* policy, signature */
	ETCH_REQUEST_TICK = 4,        /* nothing */
	ETCH_REQUEST_CHECK = 5,       /* a transaction, with the start of its calldata */
	ETCH_REQUEST_SIGN_TX = 6,     /* the same; the reply is empty if more is due */
	ETCH_REQUEST_MESSAGE = 7,     /* size; the same */
	ETCH_REQUEST_MORE = 8,        /* no RLP: more of those bytes; the last gets the signature */
	ETCH_REQUEST_TYPED = 9,       /* domain separator, struct hash */
	ETCH_REQUEST_AUTHORIZE = 10,  /* chain, delegate, nonce */
	ETCH_REQUEST_VOUCH = 11,      /* TLS key */
	ETCH_REQUEST_COMMITMENT = 12, /* header and root, as one string */
	ETCH_REQUEST_UPLINK = 13,     /* hash */
	ETCH_REQUEST_STORED_IDENTITY = 14, /* nothing */
	ETCH_REQUEST_CHALLENGE = 15,       /* nothing; the reply is the challenge */
	ETCH_REQUEST_REFILL = 16, /* relay's time, signature, device's time, kind of clock */
};

/** Writes the fields, and @p start in place of the calldata. */
void etch_wire_put_tx(struct etch_rlp_writer *writer, const struct etch_tx *tx,
		      struct etch_span start);

/** Sets data.size alone of the calldata, and returns its start. */
struct etch_span etch_wire_get_tx(struct etch_rlp_reader *reader, struct etch_tx *out);

void etch_wire_put_identity(struct etch_rlp_writer *writer, const struct etch_identity *identity);
void etch_wire_get_identity(struct etch_rlp_reader *reader, struct etch_identity *out);

#endif
