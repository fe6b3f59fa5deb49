/* Whole transactions through the signer and its real storage, and their phases apart. */
#include "meter.h"
#include "parts.h"
#include "signer_doubles.h"

#include <errno.h>
#include <string.h>

static struct etch_tx tx;
static struct etch_signature signature;
static uint8_t encoded[PAYLOAD_MAX + 256];
static uint8_t digest[32];
static size_t encoded_size;

static int provision(const struct trial *trial)
{
	const struct etch_signer *signer = trial->context;

	return signer->ops->provision(signer->context, encoded, encoded_size);
}

static int encode_policy(const struct trial *trial)
{
	/* One call: to address 0, with the payload's selector. */
	static const uint8_t calls[] = {0xda, 0x94, [22] = 0x84, 1, 2, 3, 4};
	struct etch_policy policy;

	test_policy_init(&policy);
	memset(policy.terms.notary, 1, sizeof(policy.terms.notary));
	policy.calls = (struct etch_span){calls, sizeof(calls)};
	encoded_size = test_policy_encode(encoded, &policy);
	return 0;
}

/* A new nonce each time, so that the signer must store its budget again. */
static int next_tx(const struct trial *trial)
{
	test_commit_tx(&tx, tx.nonce + 1);
	tx.data = (struct etch_data){.size = trial->size, .bytes = payload};
	return 0;
}

static int encode(const struct etch_signature *with)
{
	encoded_size = etch_tx_size(&tx, with);
	return etch_tx_encode(encoded, &tx, with, 0, encoded_size);
}

static int encode_unsigned(const struct trial *trial)
{
	return encode(NULL);
}

static int hash(const struct trial *trial)
{
	etch_keccak256(digest, encoded, encoded_size);
	return 0;
}

static int encode_signed(const struct trial *trial)
{
	return encode(&signature);
}

static int sign_and_encode(const struct trial *trial)
{
	const struct etch_signer *signer = trial->context;
	int error = signer->ops->sign_tx(signer->context, &signature, &tx);

	return error != 0 ? error : encode(&signature);
}

/* The phases' digest, against the signer's own signature: so both did the whole job. */
static int check_signature(const struct etch_signer *signer)
{
	struct etch_identity identity;
	int error = signer->ops->identity(signer->context, &identity);

	if (error != 0) {
		return error;
	}
	return etch_address_signed(identity.address, digest, (const uint8_t *)&signature)
		       ? 0
		       : -EBADMSG;
}

void compare_transactions(const struct etch_signer *signer, bool blank)
{
	const char *name = signer->backend;

	if (blank) {
		meter_measure(
			&(struct trial){name, "provision", 0, 1, encode_policy, provision, signer});
	}
	for (size_t size = PAYLOAD_MIN; size <= PAYLOAD_MAX; size *= PAYLOAD_STEP) {
		meter_measure(&(struct trial){name, "transaction", size, CURVE_RUNS, next_tx,
					      sign_and_encode, signer});
		meter_measure(
			&(struct trial){name, "rlp", size, PAYLOAD_RUNS, NULL, encode_unsigned});
		meter_measure(&(struct trial){name, "keccak", size, PAYLOAD_RUNS, NULL, hash});
		meter_measure(&(struct trial){name, "final-rlp", size, PAYLOAD_RUNS, NULL,
					      encode_signed});
		meter_require(check_signature(signer), "checking the signature");
	}
}
