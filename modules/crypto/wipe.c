#include <etch/wipe.h>

#include "secret.h"

#include <string.h>

/* More than the deepest call that handles a secret. tests/crypto/evidence holds builds to it. */
#if KERNEL_M3 && defined(__OPTIMIZE__)
#define SECRET_STACK_SIZE 1504
#elif (CPU_CORTEX_M || CPU_RV32) && defined(__OPTIMIZE__)
#define SECRET_STACK_SIZE 1280
#else
#define SECRET_STACK_SIZE 3072
#endif

void etch_wipe(void *secret, size_t size)
{
	memset(secret, 0, size);
	__asm__ volatile("" : : "r"(secret) : "memory");
}

OWN_FRAME void etch_wipe_stack(void)
{
	volatile uint64_t stack[SECRET_STACK_SIZE / sizeof(uint64_t) / 4][4];

	for (size_t i = 0; i < sizeof(stack) / sizeof(stack[0]); i++) {
		volatile uint64_t *row = stack[i];

		row[0] = 0;
		row[1] = 0;
		row[2] = 0;
		row[3] = 0;
	}
#if CPU_CORTEX_M
	/* The next interrupt would put these registers on the stack. */
	__asm__ volatile(".syntax unified\n"
			 "movs r0, #0; mov r1, r0; mov r2, r0; mov r3, r0; mov r12, r0"
			 :
			 :
			 : "r0", "r1", "r2", "r3", "r12", "cc");
#elif CPU_RV32
	__asm__ volatile(".irp r, a0, a1, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5, t6\n"
			 "li \\r, 0\n"
			 ".endr"
			 :
			 :
			 : "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "t0", "t1", "t2", "t3",
			   "t4", "t5", "t6");
#endif
}
