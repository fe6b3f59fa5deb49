/* The linear field operations and the table scan, for every Thumb-2 core. See field.h, comb.h. */
#include "comb_shape.h"
#include "cpu.h"

#if KERNEL_THUMB2
#include "thumb.inc"

/* r4 to r11 = [r1] op [r2], leaving the carry. */
.macro combine first, rest
	ldm	r1, {r4-r11}
	ldm	r2!, {r1, r3, r12, lr}
	\first	r4, r4, r1
	\rest	r5, r5, r3
	\rest	r6, r6, r12
	\rest	r7, r7, lr
	ldm	r2, {r1, r3, r12, lr}
	\rest	r8, r8, r1
	\rest	r9, r9, r3
	\rest	r10, r10, r12
	\rest	r11, r11, lr
.endm

/* A carry is worth 2^32 + 977, and r3 is 977. */
.macro fold_carry
	sbc	r1, r1, r1
	bic	r2, r3, r1
	add	r1, r1, #1
	adds	r4, r4, r2
	adcs	r5, r5, r1
.endm

.macro fold_borrow mask=r1
	sbc	\mask, \mask, \mask
	and	r2, r3, \mask
	subs	r4, r4, r2
	sbcs	r5, r5, \mask, lsr #31
.endm

/*
 * What wraps round twice is within 2^33 of the edge, so the second fold ends in two words. For
 * public numbers, `done` branches out when the first fold has ended there too, as it nearly always
 * has.
 */
.macro linear name, first, rest, fold, done
function \name
	push	{r4-r11, lr}
	combine	\first, \rest
	movw	r3, #977
	\fold
	.ifnb \done
	\done	1f
	.endif
	.irp word, r6, r7, r8, r9, r10, r11
	\rest	\word, \word, #0
	.endr
	\fold
1:	stm	r0, {r4-r11}
	pop	{r4-r11, pc}
end_function \name
.endm

.macro subtract_word word, other, op, reversed
	.if \reversed
	\op	\word, \other, \word
	.else
	\op	\word, \word, \other
	.endif
.endm

/* Takes [r1 - 16] from r4 to r11 or, reversed, those from it. */
.macro subtract reversed
	ldmdb	r1, {r2, r3, r12, lr}
	subtract_word r4, r2, subs, \reversed
	subtract_word r5, r3, sbcs, \reversed
	subtract_word r6, r12, sbcs, \reversed
	subtract_word r7, lr, sbcs, \reversed
	ldm	r1, {r2, r3, r12, lr}
	subtract_word r8, r2, sbcs, \reversed
	subtract_word r9, r3, sbcs, \reversed
	subtract_word r10, r12, sbcs, \reversed
	subtract_word r11, lr, sbcs, \reversed
.endm

/* r0 counts down from 0 for the borrows, each worth 2^32 + 977. */
.macro repay done
	negs	r0, r0
	movw	r3, #977
	mul	r2, r0, r3
	subs	r4, r4, r2
	sbcs	r5, r5, r0
	.ifnb \done
	\done	1f
	.endif
	.irp word, r6, r7, r8, r9, r10, r11
	sbcs	\word, \word, #0
	.endr
	fold_borrow r0
1:
.endm

.macro sub_twice name, done
function \name
	push	{r0, r1, r4-r11, lr}
	ldm	r0, {r4-r11}
	movs	r0, #0
	cbz	r2, 2f
	add	r1, r2, #16
	subtract 0
	sbc	r0, r0, #0
	ldr	r1, [sp, #4]
2:	adds	r1, r1, #16
	subtract 0
	sbc	r0, r0, #0
	subtract 0
	sbc	r0, r0, #0
	repay	\done
	pop	{r0}
	stm	r0, {r4-r11}
	subtract 1
	sbc	r0, r0, r0
	repay	\done
	pop	{r0}
	stm	r0, {r4-r11}
	pop	{r4-r11, pc}
end_function \name
.endm

	linear	etch_field_add, adds, adcs, fold_carry
	linear	etch_field_sub, subs, sbcs, fold_borrow
#if KERNEL_MORE_SUMS
	sub_twice etch_field_sub_twice
	linear	etch_field_add_public, adds, adcs, fold_carry, bcc
	linear	etch_field_sub_public, subs, sbcs, fold_borrow, bcs
	sub_twice etch_field_sub_twice_public, bcs
#endif

.macro add_masked op, word, other
	and	\other, \other, r0
	\op	\word, \word, \other
.endm

/* Takes off the modulus, and puts it back if that borrowed more than the carry. See words.h. */
function etch_words_reduce
	push	{r0, r4-r11, lr}
	ldm	r0, {r4-r11}
	mov	r0, r1
	add	r1, r2, #16
	subtract 0
	sbc	r0, r0, #0
	ldmdb	r1, {r2, r3, r12, lr}
	add_masked adds, r4, r2
	add_masked adcs, r5, r3
	add_masked adcs, r6, r12
	add_masked adcs, r7, lr
	ldm	r1, {r2, r3, r12, lr}
	add_masked adcs, r8, r2
	add_masked adcs, r9, r3
	add_masked adcs, r10, r12
	add_masked adcs, r11, lr
	ldr	r0, [sp]
	stm	r0, {r4-r11}
	pop	{r0, r4-r11, pc}
end_function etch_words_reduce

/* Adds p to an odd number, then shifts all 257 bits. */
function etch_field_half
	push	{r4-r9, lr}
	ldm	r1, {r3-r9, r12}
	sbfx	r1, r3, #0, #1
	bic	r2, r1, #976
	adds	r3, r3, r2
	adcs	r4, r4, r1, lsl #1
	.irp word, r5, r6, r7, r8, r9, r12
	adcs	\word, \word, r1
	.endr
	.irp word, r12, r9, r8, r7, r6, r5, r4, r3
	rrxs	\word, \word
	.endr
	stm	r0, {r3-r9, r12}
	pop	{r4-r9, pc}
end_function etch_field_half

.macro gather sum, word, first
	.if \first
	mul	\sum, \word, lr
	.else
	mla	\sum, \word, lr, \sum
	.endif
.endm

.macro gather_row bit, first
	ubfx	lr, r0, #\bit, #1
	ldm	r1!, {r2, r3, r12}
	gather	r4, r2, \first
	gather	r5, r3, \first
	gather	r6, r12, \first
	ldm	r1!, {r2, r3, r12}
	gather	r7, r2, \first
	gather	r8, r3, \first
	gather	r9, r12, \first
	ldm	r1!, {r2, r3}
	gather	r10, r2, \first
	gather	r11, r3, \first
.endm

/* Sums the rows, each times 1 or 0. MUL and MLA take a fixed time, on the M3 too. */
function etch_comb_scan
	push	{r0, r4-r11, lr}
	movs	r0, #1
	lsls	r0, r0, r2
	gather_row 0, 1
#ifdef CONFIG_ETCH_CRYPTO_SMALL
	/* A bit above the rows' own counts them. */
	orr	r0, r0, #1 << COMB_ENTRIES
1:	lsrs	r0, r0, #1
	gather_row 0, 0
	cmp	r0, #4
	bhs	1b
#else
	.set row, 1
	.rept COMB_ENTRIES - 1
	gather_row row, 0
	.set row, row + 1
	.endr
#endif
	ldr	r0, [sp]
	stm	r0, {r4-r11}
	pop	{r0, r4-r11, pc}
end_function etch_comb_scan

#endif
