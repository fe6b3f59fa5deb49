/* A vault, a clock and entropy in RAM, and a whole software signer on top of them. */
#ifndef SIGNER_DOUBLES_H
#define SIGNER_DOUBLES_H

#include <etch/guard.h>
#include <etch/software_key.h>

#define TEST_VAULT_ITEMS 8
#define TEST_VAULT_BYTES 1536

struct test_vault {
	struct etch_vault vault;
	uint32_t writes; /**< How many were tried. */
	/** If not 0, the write with this number and all later ones give -EIO, as after a cut. */
	uint32_t cut_at;
	bool cut_write_lands; /**< The write that meets the cut takes effect all the same. */
	int read_error;
	struct {
		uint8_t item;
		uint16_t size;
	} index[TEST_VAULT_ITEMS];
	size_t count;
	uint8_t bytes[TEST_VAULT_BYTES];
};

struct test_clock {
	struct etch_clock clock;
	uint64_t now_ms;
};

struct test_entropy {
	struct etch_entropy entropy;
	uint64_t state;
	int error;
	const uint8_t *next; /**< If set, the next draw is these bytes: a chosen key, say. */
};

/* The vault claims to be secret and the entropy genuine, so keys are not development keys. */
void test_vault_init(struct test_vault *vault);
void test_vault_remove(struct test_vault *vault, uint8_t item);
void test_clock_init(struct test_clock *clock);
void test_entropy_init(struct test_entropy *entropy, uint64_t seed);

struct test_signer {
	struct etch_signer signer;
	struct test_vault vault;
	struct test_clock clock;
	struct test_entropy entropy;
	struct etch_software_key key;
	struct etch_guard guard;
	bool unhedged; /**< From the next restart, signatures are plain RFC 6979. */
};

/** A blank device, not yet provisioned. */
void test_signer_init(struct test_signer *device, uint64_t seed);

/** Keeps the vault, ends any cut, and sets the clock to 0. */
void test_signer_restart(struct test_signer *device);

/** Format 1, chain 31337, version 1, no further calls, and limits that are far off. Addresses are
 * 0. */
void test_policy_init(struct etch_policy *policy);

/** The lists are RLP items without the list's prefix. Returns the size. */
size_t test_policy_encode(uint8_t out[ETCH_POLICY_SIZE_MAX], const struct etch_policy *policy);

/** A commit of zeros to address 0 on chain 31337: type 2, 30,000 gas at 1 and 2 gwei. */
void test_commit_tx(struct etch_tx *out, uint64_t nonce);

/* An owner's or a relay's key. */
void test_address_of(uint8_t out[ETCH_ADDRESS_SIZE], const uint8_t key[32]);
void test_sign_notice(uint8_t out[65], const uint8_t key[32], const char *purpose,
		      const uint8_t device[ETCH_ADDRESS_SIZE], const uint8_t *body, size_t size);
void test_sign_time(uint8_t out[65], const uint8_t key[32], const uint8_t device[ETCH_ADDRESS_SIZE],
		    const uint8_t challenge[ETCH_TIME_CHALLENGE_SIZE], uint64_t unix_ms);
void test_sign_update(uint8_t out[65], const uint8_t key[32],
		      const uint8_t device[ETCH_ADDRESS_SIZE], const uint8_t *policy, size_t size);

#endif
