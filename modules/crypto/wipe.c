#include <etch/wipe.h>

#include "secret.h"

#include <string.h>

/* More than the deepest call that handles a secret. tests/evidence holds Cortex-M builds to it. */
#if !CPU_CORTEX_M || !defined(__OPTIMIZE__)
#define SECRET_STACK_SIZE 3072
#elif KERNEL_UMAAL
#define SECRET_STACK_SIZE 1280
#else
#define SECRET_STACK_SIZE 1536
#endif

void etch_wipe(void *secret, size_t size)
{
	memset(secret, 0, size);
	__asm__ volatile("" : : "r"(secret) : "memory");
}

OWN_FRAME void etch_wipe_stack(void)
{
	volatile uint64_t stack[SECRET_STACK_SIZE / sizeof(uint64_t)];

	for (size_t i = 0; i < sizeof(stack) / sizeof(stack[0]); i += 4) {
		stack[i] = 0;
		stack[i + 1] = 0;
		stack[i + 2] = 0;
		stack[i + 3] = 0;
	}
}
