#include "selftest.h"

#include <etch/zephyr_signer.h>

enum {
	BLOCKS = 128,
	BITS = BLOCKS * SAMPLE_SIZE * 8,
	/* Six standard deviations: a sound source fails once in 250 million runs. */
	TOLERANCE = 384,
};

ZTEST_SUITE(selftest, NULL, NULL, NULL, NULL, NULL);

int draw_sample(uint8_t out[SAMPLE_SIZE])
{
	return etch_zephyr_entropy.fill(etch_zephyr_entropy.context, out, SAMPLE_SIZE);
}

/* This finds a source that is dead, stuck, biased or the same at each boot, and no subtler one. */
ZTEST(selftest, test_entropy)
{
	static uint8_t blocks[BLOCKS][SAMPLE_SIZE];
	const uint8_t *bytes = (const uint8_t *)blocks;
	int ones = 0;
	int changes = 0;
	bool last = false;

	zassert_true(etch_zephyr_entropy.genuine, "this build has no true source of entropy");
	zassert_false(repeats_last_boot(), "the source gives the same bytes after each restart");
	for (int i = 0; i < BLOCKS; i++) {
		zassert_ok(draw_sample(blocks[i]), "the source reports an error");
		for (int j = 0; j < i; j++) {
			zassert_true(memcmp(blocks[i], blocks[j], SAMPLE_SIZE),
				     "the source repeats");
		}
	}
	for (int i = 0; i < BITS; i++) {
		bool bit = bytes[i / 8] & BIT(i % 8);

		ones += bit;
		changes += bit != last;
		last = bit;
	}
	zassert_within(ones, BITS / 2, TOLERANCE, "%d of %d bits are ones", ones, BITS);
	zassert_within(changes, BITS / 2, TOLERANCE, "%d of %d bits follow the other value",
		       changes, BITS);
}
