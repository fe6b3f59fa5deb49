#include <etch/digests.h>

#include <etch/message.h>

#include <string.h>

#define WORD_SIZE 32

/* Keccak-256 of the EIP712Domain type, of "Etch Notary" and of "1". */
static const uint8_t domain_start[3][WORD_SIZE] = {
	{0x8b, 0x73, 0xc3, 0xc6, 0x9b, 0xb8, 0xfe, 0x3d, 0x51, 0x2e, 0xcc,
	 0x4c, 0xf7, 0x59, 0xcc, 0x79, 0x23, 0x9f, 0x7b, 0x17, 0x9b, 0x0f,
	 0xfa, 0xca, 0xa9, 0xa7, 0x5d, 0x52, 0x2b, 0x39, 0x40, 0x0f},
	{0x8f, 0x07, 0x3b, 0x11, 0x08, 0x38, 0x5b, 0x45, 0xe6, 0x5a, 0xd1,
	 0xa6, 0xeb, 0xb3, 0x10, 0xbf, 0x1d, 0x04, 0x0a, 0xd3, 0x80, 0x40,
	 0x02, 0x5a, 0xa6, 0x4c, 0x92, 0xcd, 0xea, 0x99, 0x31, 0x8d},
	{0xc8, 0x9e, 0xfd, 0xaa, 0x54, 0xc0, 0xf2, 0x0c, 0x7a, 0xdf, 0x61,
	 0x28, 0x82, 0xdf, 0x09, 0x50, 0xf5, 0xa9, 0x51, 0x63, 0x7e, 0x03,
	 0x07, 0xcd, 0xcb, 0x4c, 0x67, 0x2f, 0x29, 0x8b, 0x8b, 0xc6}};

/* Keccak-256 of the types Commitment, Call and PolicyUpdate. */
static const uint8_t commitment_type[WORD_SIZE] = {0xac, 0x5f, 0xa5, 0x6c, 0xaa, 0x96, 0xc9, 0xb8,
						   0x69, 0x7c, 0x58, 0xab, 0xb3, 0x33, 0xa4, 0xf9,
						   0x71, 0x39, 0xb6, 0x1d, 0x71, 0xf7, 0xdf, 0x77,
						   0x9a, 0x2d, 0x50, 0x95, 0x34, 0x2f, 0x14, 0x8d};
static const uint8_t call_type[WORD_SIZE] = {0xba, 0x38, 0x98, 0x19, 0x76, 0x94, 0xf0, 0x6a,
					     0xcc, 0x11, 0x08, 0xc1, 0x76, 0xbd, 0x92, 0x86,
					     0x86, 0x80, 0x90, 0x74, 0x01, 0x5f, 0xc9, 0xa6,
					     0xab, 0x74, 0x79, 0x56, 0x63, 0x8f, 0x75, 0x4e};
static const uint8_t update_type[WORD_SIZE] = {0x9a, 0x4a, 0x5f, 0x6b, 0xfa, 0x97, 0xbb, 0xff,
					       0x0a, 0x4f, 0x2a, 0x06, 0x72, 0xaf, 0x32, 0xc3,
					       0xbf, 0xa4, 0x35, 0x30, 0x69, 0xbd, 0xf3, 0xf4,
					       0x15, 0x4f, 0xdf, 0xe4, 0xcf, 0x75, 0xe0, 0x5e};

/* Absorbs up to 32 bytes as one word, with zeros before them. */
static void absorb_word(struct etch_keccak *hash, const uint8_t *bytes, size_t size)
{
	uint8_t word[WORD_SIZE] = {0};

	memcpy(&word[WORD_SIZE - size], bytes, size);
	etch_keccak_update(hash, word, sizeof(word));
}

static void absorb_number(struct etch_keccak *hash, uint64_t number)
{
	struct etch_u256 word;

	etch_u256_set(&word, number);
	absorb_word(hash, word.bytes, WORD_SIZE);
}

/* Ends the hash of a struct, and joins it to the domain of the contract that @p terms name. */
static void finish(struct etch_keccak *hash, uint8_t out[32], const struct etch_terms *terms)
{
	uint8_t struct_hash[WORD_SIZE];
	uint8_t separator[WORD_SIZE];

	etch_keccak_final(hash, struct_hash);
	etch_keccak_init(hash);
	etch_keccak_update(hash, (const uint8_t *)domain_start, sizeof(domain_start));
	absorb_number(hash, terms->chain_id);
	absorb_word(hash, terms->notary, ETCH_ADDRESS_SIZE);
	etch_keccak_final(hash, separator);
	etch_typed_digest(out, separator, struct_hash);
}

void etch_commitment_digest(uint8_t out[32], const struct etch_terms *terms,
			    const uint8_t commitment[ETCH_COMMITMENT_SIZE])
{
	struct etch_keccak hash;

	etch_keccak_init(&hash);
	absorb_word(&hash, commitment_type, WORD_SIZE);
	etch_keccak_update(&hash, commitment, ETCH_COMMITMENT_SIZE);
	absorb_word(&hash, terms->aggregator, ETCH_ADDRESS_SIZE);
	finish(&hash, out, terms);
}

static void hash_call(uint8_t out[WORD_SIZE], struct etch_rlp_reader call)
{
	uint8_t words[3][WORD_SIZE];

	memcpy(words[0], call_type, WORD_SIZE);
	for (size_t i = 1; i < 3; i++) {
		struct etch_span member = etch_rlp_get_bytes(&call);

		etch_keccak256(words[i], member.bytes, member.size);
	}
	etch_keccak256(out, (const uint8_t *)words, sizeof(words));
}

/* An array stands as the hash of its items' words. The policy's parser has checked their sizes. */
static void absorb_array(struct etch_keccak *outer, struct etch_span items, bool are_calls)
{
	struct etch_keccak hash;
	uint8_t word[WORD_SIZE];
	bool failed = false;

	etch_keccak_init(&hash);
	for (struct etch_rlp_reader reader = {items, &failed}; etch_rlp_more(&reader);) {
		struct etch_span item = {word, sizeof(word)};

		if (are_calls) {
			hash_call(word, etch_rlp_get_list(&reader));
		} else {
			item = etch_rlp_get_bytes(&reader);
		}
		absorb_word(&hash, item.bytes, item.size);
	}
	etch_keccak_final(&hash, word);
	absorb_word(outer, word, sizeof(word));
}

void etch_policy_update_digest(uint8_t out[32], const uint8_t device[ETCH_ADDRESS_SIZE],
			       const struct etch_policy *policy, struct etch_span encoding)
{
	const struct etch_terms *terms = &policy->terms;
	struct etch_keccak hash;

	if (policy->format == 1) {
		etch_address_notice_digest(out, "Etch policy v1\n", device, encoding.bytes,
					   encoding.size);
		return;
	}
	etch_keccak_init(&hash);
	absorb_word(&hash, update_type, WORD_SIZE);
	absorb_word(&hash, device, ETCH_ADDRESS_SIZE);
	absorb_number(&hash, terms->version);
	absorb_word(&hash, terms->owner, ETCH_ADDRESS_SIZE);
	absorb_word(&hash, terms->relay, ETCH_ADDRESS_SIZE);
	absorb_word(&hash, terms->aggregator, ETCH_ADDRESS_SIZE);
	absorb_word(&hash, policy->max_value.bytes, WORD_SIZE);
	absorb_word(&hash, terms->max_fee.bytes, WORD_SIZE);
	absorb_word(&hash, terms->budget.bytes, WORD_SIZE);
	absorb_word(&hash, policy->refill.bytes, WORD_SIZE);
	absorb_array(&hash, policy->calls, true);
	absorb_array(&hash, policy->domains, false);
	absorb_array(&hash, policy->delegates, false);
	absorb_number(&hash, terms->flags);
	finish(&hash, out, terms);
}

void etch_clock_digest(uint8_t out[32], const uint8_t device[ETCH_ADDRESS_SIZE],
		       const uint8_t challenge[ETCH_TIME_CHALLENGE_SIZE], uint64_t unix_ms)
{
	uint8_t body[2 + ETCH_TIME_CHALLENGE_SIZE + 9];
	struct etch_rlp_writer items = ETCH_RLP_WRITER(body, sizeof(body));

	etch_rlp_put_bytes(&items, challenge, ETCH_TIME_CHALLENGE_SIZE);
	etch_rlp_put_u64(&items, unix_ms);
	etch_rlp_end_list(&items, 0);
	etch_address_notice_digest(out, "Etch clock v1\n", device, body, items.size);
}
