#include <etch/zephyr_hasher.h>

const struct etch_hasher *etch_zephyr_hasher(void)
{
#if defined(CONFIG_ETCH_BATCH_HASH_KECCAK256)
	return &etch_hasher_keccak256;
#elif defined(CONFIG_ETCH_BATCH_HASH_BLAKE2B256)
	return &etch_hasher_blake2b256;
#else
	return &etch_hasher_sha256;
#endif
}
