/*
 * Mbed TLS allocates and frees two small numbers for each product in a signature. The linker puts
 * these functions in front of its allocator, which stays whichever the application chose: every
 * block comes from that one and goes back to it, and other threads pass straight through.
 */
#include "spare_blocks.h"

#include <mbedtls/bignum.h>
#include <mbedtls/platform_util.h>
#include <zephyr/kernel.h>

#define WORD_SIZE sizeof(mbedtls_mpi_uint)
/* Up to the product of two 256-bit numbers, and a carry. */
#define WORDS_MAX (72 / WORD_SIZE)

static k_tid_t owner;
/* At most one block of each size, all zeros. */
static void *spares[WORDS_MAX + 1];

/* NULL unless a block of this size may be kept for this thread. */
static inline void **spare_for(size_t size)
{
	if (owner == NULL || size == 0 || size > WORDS_MAX * WORD_SIZE || size % WORD_SIZE != 0) {
		return NULL;
	}
	return owner == k_current_get() ? &spares[size / WORD_SIZE] : NULL;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names. */
void *__real_mbedtls_calloc(size_t count, size_t size);
void __real_mbedtls_zeroize_and_free(void *block, size_t size);

void *__wrap_mbedtls_calloc(size_t count, size_t size)
{
	void **spare = size == WORD_SIZE && count <= WORDS_MAX ? spare_for(count * size) : NULL;

	if (spare == NULL || *spare == NULL) {
		return __real_mbedtls_calloc(count, size);
	}

	void *block = *spare;

	*spare = NULL;
	return block;
}

void __wrap_mbedtls_zeroize_and_free(void *block, size_t size)
{
	void **spare = block == NULL ? NULL : spare_for(size);

	if (spare == NULL || *spare != NULL) {
		__real_mbedtls_zeroize_and_free(block, size);
		return;
	}
	mbedtls_platform_zeroize(block, size);
	*spare = block;
}
/* NOLINTEND(bugprone-reserved-identifier) */

void etch_spare_blocks_begin(void)
{
	owner = k_current_get();
}

void etch_spare_blocks_end(void)
{
	owner = NULL;
	for (size_t words = 1; words <= WORDS_MAX; words++) {
		__real_mbedtls_zeroize_and_free(spares[words], words * WORD_SIZE);
		spares[words] = NULL;
	}
}
