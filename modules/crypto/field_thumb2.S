/* The linear field operations and the table scan, for every Thumb-2 core. See field.h, comb.h. */
#include "comb_shape.h"
#include "cpu.h"

#if KERNEL_THUMB2
#include "thumb2.inc"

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

.macro fold_borrow
	sbc	r1, r1, r1
	and	r2, r3, r1
	subs	r4, r4, r2
	sbcs	r5, r5, r1, lsr #31
.endm

/* What wraps round twice is within 2^33 of the edge, so the second fold ends in two words. */
.macro linear name, first, rest, fold
function \name
	push	{r4-r11, lr}
	combine	\first, \rest
	movw	r3, #977
	\fold
	.irp word, r6, r7, r8, r9, r10, r11
	\rest	\word, \word, #0
	.endr
	\fold
	stm	r0, {r4-r11}
	pop	{r4-r11, pc}
end_function \name
.endm

	linear	etch_field_add, adds, adcs, fold_carry
	linear	etch_field_sub, subs, sbcs, fold_borrow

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

.macro gather sum, word
	.if row == 0
	mul	\sum, \word, lr
	.else
	mla	\sum, \word, lr, \sum
	.endif
.endm

/* Sums the rows, each times 1 or 0. MUL and MLA take a fixed time, on the M3 too. */
function etch_comb_scan
	push	{r0, r4-r11, lr}
	movs	r0, #1
	lsls	r0, r0, r2
	.set row, 0
	.rept COMB_ENTRIES
	ubfx	lr, r0, #row, #1
	ldm	r1!, {r2, r3, r12}
	gather	r4, r2
	gather	r5, r3
	gather	r6, r12
	ldm	r1!, {r2, r3, r12}
	gather	r7, r2
	gather	r8, r3
	gather	r9, r12
	ldm	r1!, {r2, r3}
	gather	r10, r2
	gather	r11, r3
	.set row, row + 1
	.endr
	ldr	r0, [sp]
	stm	r0, {r4-r11}
	pop	{r0, r4-r11, pc}
end_function etch_comb_scan

#endif
