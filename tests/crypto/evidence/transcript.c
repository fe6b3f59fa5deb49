/*
 * transcript SEED CASES: makes a key, signs, verifies and recovers for each seeded case, and
 * prints a running checksum of every result. Two libraries that agree print the same lines.
 */
#include "etch_test.h"
#include "subject.h"

#include <stdio.h>
#include <stdlib.h>

#define CASES_PER_LINE 50

static uint64_t random_state;
static uint64_t checksum;

static uint32_t below(uint32_t limit)
{
	return (uint32_t)(test_random(&random_state) >> 32) % limit;
}

/* 0, n / 2, n, p - n, p or 2^256, plus or minus a little. */
static void near_an_edge(uint8_t out[32])
{
	static const char *const edges[] = {
		"0000000000000000000000000000000000000000000000000000000000000000",
		"7fffffffffffffffffffffffffffffff5d576e7357a4501ddfe92f46681b20a0",
		"fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141",
		"000000000000000000000000000000014551231950b75fc4402da1722fc9baee",
		"fffffffffffffffffffffffffffffffffffffffffffffffffffffffefffffc2f",
	};
	int32_t carry = (int32_t)below(17) - 8;
	uint8_t edge[32] = {0};

	test_unhex(edge, edges[below(sizeof(edges) / sizeof(edges[0]))]);
	for (size_t i = 32; i-- > 0; carry >>= 8) {
		carry += edge[i];
		out[i] = (uint8_t)carry;
	}
}

static void extreme_words(uint8_t out[32])
{
	static const char *const words[] = {"00000000", "00000000", "ffffffff", "ffffffff",
					    "00000001", "fffffffe", "7fffffff", "80000000"};

	for (size_t i = 0; i < 32; i += 4) {
		test_unhex(&out[i], words[below(sizeof(words) / sizeof(words[0]))]);
	}
}

static void draw(uint8_t out[32], bool awkward)
{
	uint32_t manner = awkward ? below(3) : 0;

	if (manner == 0) {
		test_random_bytes(&random_state, out, 32);
	} else if (manner == 1) {
		near_an_edge(out);
	} else {
		extreme_words(out);
	}
}

/* Each step is one-to-one, so a single wrong byte changes every later line. */
static bool note(bool succeeded, const void *result, size_t size)
{
	checksum += succeeded;
	test_random(&checksum);
	for (size_t i = 0; i < (succeeded ? size : 0); i++) {
		checksum = (checksum ^ ((const uint8_t *)result)[i]) * 0x100000001b3ULL;
	}
	return succeeded;
}

/* Signs, and checks the signature against a digest that is sometimes changed. */
static void signed_case(bool awkward)
{
	struct etch_signature signature;
	uint8_t key[32];
	uint8_t digest[32];
	uint8_t extra[32];
	uint8_t public_key[64];

	draw(key, awkward);
	draw(digest, awkward);
	draw(extra, awkward);
	note(subject_keygen(public_key, key), public_key, sizeof(public_key));
	if (note(subject_sign(&signature, digest, key, below(4) == 0 ? NULL : extra), &signature,
		 sizeof(signature))) {
		digest[below(32)] ^= below(4) == 0;
		note(subject_verify(&signature, digest, public_key), NULL, 0);
		note(subject_recover(public_key, &signature, digest), public_key,
		     sizeof(public_key));
	}
}

/* Recovery finds a key for values of r and s that no signer would ever meet. */
static void invented_case(void)
{
	struct etch_signature signature = {.recovery = (uint8_t)below(4)};
	uint8_t digest[32];
	uint8_t public_key[64];

	draw(signature.r, true);
	draw(signature.s, true);
	draw(digest, true);
	if (note(subject_recover(public_key, &signature, digest), public_key, sizeof(public_key))) {
		note(subject_verify(&signature, digest, public_key), NULL, 0);
	}
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		fprintf(stderr, "usage: transcript SEED CASES\n");
		return 2;
	}

	unsigned long cases = strtoul(argv[2], NULL, 10);

	random_state = strtoul(argv[1], NULL, 10);
	for (unsigned long done = 0; done < cases;) {
		if (done % CASES_PER_LINE == 0) {
			uint8_t entropy[32];

			draw(entropy, false);
			subject_seed(entropy);
		}
		/* The awkward cases are on top of the count. */
		signed_case(false);
		if (done % 4 == 0) {
			signed_case(true);
			invented_case();
		}
		if (++done % CASES_PER_LINE == 0 || done == cases) {
			printf("%lu %08lx%08lx\n", done, (unsigned long)(checksum >> 32),
			       (unsigned long)(checksum & UINT32_MAX));
		}
	}
	return 0;
}
