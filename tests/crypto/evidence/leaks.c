/*
 * Mistakes for the checks to catch. Each gives right answers, and takes the place of the real
 * function in a program of its own, through the linker's --wrap and --defsym.
 */
#include "../../../modules/crypto/comb.h"

void leak_index(uint32_t out[WORDS], const uint32_t rows[COMB_ENTRIES][WORDS], uint32_t index);
void leak_branch(uint32_t out[WORDS], const uint32_t a[WORDS]);
void leak_condition(uint32_t out[WORDS], const uint32_t a[WORDS]);
void leak_residue(void);

/* For etch_comb_scan. */
void leak_index(uint32_t out[WORDS], const uint32_t rows[COMB_ENTRIES][WORDS], uint32_t index)
{
	words_copy(out, rows[index]);
}

/* For etch_field_square: a branch that touches no memory. */
void leak_branch(uint32_t out[WORDS], const uint32_t a[WORDS])
{
	__asm__ volatile("tst %0, #1; beq 1f; nop; 1:" : : "r"(a[0]) : "cc");
	etch_field_mul(out, a, a);
}

/* For etch_field_square: a conditional instruction, with no branch. */
void leak_condition(uint32_t out[WORDS], const uint32_t a[WORDS])
{
	__asm__ volatile("tst %0, #1; it ne; nopne" : : "r"(a[0]) : "cc");
	etch_field_mul(out, a, a);
}

/* For etch_wipe_stack. */
void leak_residue(void)
{
}
