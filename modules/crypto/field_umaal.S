/*
 * Field multiplication for cores with the DSP extension: Cortex-M4, M7, M33 and later. See field.h.
 * UMAAL lo, hi, a, b sets (hi, lo) = a b + lo + hi, cannot overflow, and leaves the flags alone.
 * In the comments t0 to t15 are the words of the product.
 */
#include "cpu.h"

#if KERNEL_UMAAL
#include "thumb.inc"

/* (carry, w3, w2, w1, w0) = (r12, r11, r10, r9) factor + (w3, w2, w1, w0) + [sp + addend], or 0. */
.macro row w0, w1, w2, w3, carry, factor, addend=-1
	.if \addend < 0
	mov	\carry, #0
	.else
	ldr	\carry, [sp, #\addend]
	.endif
	umaal	\w0, \carry, r9, \factor
	umaal	\w1, \carry, r10, \factor
	umaal	\w2, \carry, r11, \factor
	umaal	\w3, \carry, r12, \factor
.endm

/* (r3, r2, r1, r0, r7, r6, r5, r4) = (r12, r11, r10, r9) (r8, r3, r2, r1) + (r7, r6, r5, r4). */
.macro middle_block
	row	r4, r5, r6, r7, r0, r1
	row	r5, r6, r7, r0, r1, r2
	row	r6, r7, r0, r1, r2, r3
	row	r7, r0, r1, r2, r3, r8
.endm

/* Two words of low + 977 high + 2^32 high. Each lands in the high word that it used up. */
.macro reduce_pair offset, below, high0, high1
	ldrd	r8, r9, [sp, #\offset]
	umaal	r8, r12, \high0, lr
	umaal	r9, r12, \high1, lr
	adcs	\below, \below, r8
	adcs	\high0, \high0, r9
.endm

/* Reduces t8 to t15 in r0 to r7, t4 to t7 at sp and t0 to t3 at sp + low. The output is next. */
.macro reduce_and_store low
	movw	lr, #977
	mov	r12, #0
	ldrd	r11, r9, [sp, #\low]
	umaal	r11, r12, r0, lr
	umaal	r9, r12, r1, lr
	adds	r0, r0, r9
	reduce_pair \low + 8, r1, r2, r3
	reduce_pair 0, r3, r4, r5
	reduce_pair 8, r5, r6, r7
	/* The words are r11 and r0 to r6. Fold the excess (r9, r7), which is under 2^33. */
	adcs	r7, r7, r12
	mov	r12, #0
	adc	r9, r12, #0
	umaal	r11, r12, r7, lr
	umaal	r0, r7, r9, lr
	add	r7, r7, r9
	adds	r0, r0, r12
	adcs	r1, r1, r7
	adcs	r7, r2, #0
	adcs	r8, r3, #0
	adcs	r9, r4, #0
	adcs	r10, r5, #0
	adcs	r12, r6, #0
	/* If that carried, what is left is under 2^66, so the last fold ends in three words. */
	sbc	r3, r3, r3
	bic	r2, lr, r3
	add	r3, r3, #1
	adds	r2, r2, r11
	adcs	r3, r3, r0
	adc	r4, r1, #0
	ldr	r0, [sp, #\low + 16]
	stm	r0, {r2-r4, r7-r10, r12}
.endm

/* Four products of halves, each with its half of a in r9 to r12. */
function etch_field_mul
	push	{r0, r1, r4-r11, lr}
	mov	lr, r2
	ldm	r1, {r9-r12}
	ldm	lr!, {r5-r8}
	umull	r0, r1, r9, r5
	movs	r2, #0
	umlal	r1, r2, r10, r5
	movs	r3, #0
	umlal	r2, r3, r11, r5
	movs	r4, #0
	umlal	r3, r4, r12, r5
	row	r1, r2, r3, r4, r5, r6
	row	r2, r3, r4, r5, r6, r7
	row	r3, r4, r5, r6, r7, r8
	push	{r0-r3}				/* t0 to t3 */

	ldm	lr, {r1-r3, r8}
	middle_block
	push	{r0-r3}				/* A share of t8 to t11 */

	ldr	r0, [sp, #36]
	ldrd	r9, r10, [r0, #16]
	ldrd	r11, r12, [r0, #24]
	ldmdb	lr, {r1-r3, r8}
	middle_block
	push	{r4-r7}				/* t4 to t7 */

	ldm	lr, {r5-r8}
	row	r0, r1, r2, r3, r4, r5, 16
	row	r1, r2, r3, r4, r5, r6, 20
	row	r2, r3, r4, r5, r6, r7, 24
	row	r3, r4, r5, r6, r7, r8, 28

	reduce_and_store 32
	add	sp, sp, #56
	pop	{r4-r11, pc}
end_function etch_field_mul

/*
 * Row j is a_j (a_j 2^(32 j) + 2 (a mod 2^(32 j))). The words d of 2 a replace those of a as the
 * rows go. The bit that doubling pushes out of word j - 1 is worth m_j = a_j or 0, in column 2 j.
 */
function etch_field_square
	push	{r0, r4-r11, lr}
	add	lr, r1, #16
	ldm	r1, {r1-r3, r8}
	umull	r9, r10, r1, r1

	and	r11, r2, r1, asr #31
	adds	r1, r1, r1
	mov	r12, #0
	umaal	r10, r12, r2, r1
	umaal	r11, r12, r2, r2

	and	r4, r3, r2, asr #31
	adcs	r2, r2, r2
	mov	r5, #0
	umaal	r11, r5, r3, r1
	umaal	r12, r5, r3, r2
	umaal	r4, r5, r3, r3

	and	r6, r8, r3, asr #31
	adcs	r3, r3, r3
	mov	r7, #0
	umaal	r12, r7, r8, r1
	umaal	r4, r7, r8, r2
	umaal	r5, r7, r8, r3
	umaal	r6, r7, r8, r8
	push	{r9-r12}			/* t0 to t3 */

	/* Rows 4 to 7, against d0 to d3. The flags keep the bit that left d3. */
	adcs	r8, r8, r8
	ldm	lr, {r9-r12}
	middle_block
	push	{r4-r7}				/* t4 to t7 */

	sbc	r4, r4, r4
	bic	r7, r9, r4
	umaal	r0, r7, r9, r9

	and	r5, r10, r9, asr #31
	adcs	r9, r9, r9
	umaal	r1, r7, r10, r9
	umaal	r2, r7, r10, r10

	and	r4, r11, r10, asr #31
	adcs	r10, r10, r10
	umaal	r2, r5, r11, r9
	umaal	r3, r5, r11, r10
	umaal	r4, r5, r11, r11

	and	r6, r12, r11, asr #31
	adcs	r11, r11, r11
	umaal	r3, r7, r12, r9
	umaal	r4, r7, r12, r10
	umaal	r5, r7, r12, r11
	umaal	r6, r7, r12, r12

	reduce_and_store 16
	add	sp, sp, #36
	pop	{r4-r11, pc}
end_function etch_field_square

#endif
