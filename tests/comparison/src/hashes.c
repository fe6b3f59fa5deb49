#include "meter.h"
#include "parts.h"

#include <etch/zephyr_hasher.h>

#include <zephyr/kernel.h>

static uint8_t digest[ETCH_HASH_SIZE];

static int hash(const struct trial *trial)
{
	const struct etch_hasher *hasher = trial->context;

	return hasher->digest(hasher->context, digest, payload, trial->size);
}

static void compare(const struct etch_hasher *hasher, const char *name)
{
	uint8_t expected[ETCH_HASH_SIZE];

	for (size_t size = PAYLOAD_MIN; size <= PAYLOAD_MAX; size *= PAYLOAD_STEP) {
		meter_measure(
			&(struct trial){name, "hash", size, PAYLOAD_RUNS, NULL, hash, hasher});
		if (hasher->id == ETCH_HASH_SHA256) {
			etch_hasher_sha256.digest(NULL, expected, payload, size);
			meter_require(memcmp(digest, expected, sizeof(digest)) == 0 ? 0 : -EBADMSG,
				      "checking the digest");
		}
	}
}

void compare_hashes(void)
{
	const struct etch_hasher *hasher = etch_zephyr_hasher();

	compare(hasher, IS_ENABLED(CONFIG_ETCH_HASH_SOFTWARE) ? "software"
			: IS_ENABLED(CONFIG_BUILD_WITH_TFM)   ? "psa-tfm"
							      : hasher->name);
	if (IS_ENABLED(CONFIG_ETCH_HASH_SOFTWARE) && IS_ENABLED(CONFIG_ETCH_SIGNER_SOFTWARE)) {
		compare(&etch_hasher_keccak256, "keccak-256");
		compare(&etch_hasher_blake2b256, "blake2b-256");
	}
}
