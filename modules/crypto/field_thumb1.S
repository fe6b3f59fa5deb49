/*
 * The field and the table scan, for cores with 16-bit instructions and a 32-bit product alone:
 * Cortex-M0, M0+ and M23. See field.h and comb.h. Of the instructions here, MULS, EORS, MOVS and
 * the loads and stores leave the carry flag alone.
 */
#include "comb_shape.h"
#include "cpu.h"

#if KERNEL_THUMB1
#include "thumb.inc"

/*
 * half_product multiplies the 128-bit numbers at r0 and r0 + 16, and puts the result at r0 + 32.
 *
 * Every other 16-bit piece of a, times one piece of b, makes four whole words side by side. So a
 * row of products needs one chain of carries. Rows that fall 16 bits off a word are summed first,
 * and shifted; the rest are added to that.
 */
#define B       16
#define PRODUCT 32

.macro product op, word, a
	ldrh	r2, [r0, #\a]
	muls	r2, r1
	\op	\word, r2
.endm

/* Adds the pieces of a that start at the offset `a`, times the piece of b at `b`. */
.macro row w0, w1, w2, w3, a, b
	ldrh	r1, [r0, #B + \b]
	product	adds, \w0, \a
	product	adcs, \w1, (\a + 4)
	product	adcs, \w2, (\a + 8)
	product	adcs, \w3, (\a + 12)
.endm

.macro first_carry top
	movs	\top, #0
	adcs	\top, \top
.endm

.macro next_carry top
	movs	r2, #0
	adcs	\top, r2
.endm

/* The two rows that start at a word. They finish it. */
.macro two_rows w0, w1, w2, w3, top, word, b_for_low, b_for_high
	row	\w0, \w1, \w2, \w3, 0, \b_for_low
	first_carry \top
	row	\w0, \w1, \w2, \w3, 2, \b_for_high
	next_carry \top
	str	\w0, [r0, #PRODUCT + 4 * \word]
.endm

.macro shift_in word, below
	lsls	\word, \word, #16
	lsrs	r2, \below, #16
	orrs	\word, r2
.endm

.macro local_function name
	.section .text.etch_\name, "ax", %progbits
	.balign 2
	.type \name, %function
\name:
.endm

local_function half_product
	ldrh	r1, [r0, #B + 2]
	.set at, 0
	.irp word, r3, r4, r5, r6
	ldrh	\word, [r0, #at]
	muls	\word, r1
	.set at, at + 4
	.endr
	row	r3, r4, r5, r6, 2, 0
	first_carry r7
	str	r3, [r0, #PRODUCT]
	two_rows r4, r5, r6, r7, r3, 1, 6, 4
	two_rows r5, r6, r7, r3, r4, 2, 10, 8
	two_rows r6, r7, r3, r4, r5, 3, 14, 12

	shift_in r5, r4
	shift_in r4, r3
	shift_in r3, r7
	lsls	r1, r7, #16
	lsrs	r2, r6, #16
	orrs	r1, r2
	push	{r1, r3-r5}			/* The shifted sum's high half */
	ldr	r3, [r0, #PRODUCT]
	ldr	r4, [r0, #PRODUCT + 4]
	ldr	r5, [r0, #PRODUCT + 8]
	shift_in r6, r5
	shift_in r5, r4
	shift_in r4, r3
	lsls	r3, r3, #16

	row	r3, r4, r5, r6, 0, 0
	first_carry r7
	str	r3, [r0, #PRODUCT]
	two_rows r4, r5, r6, r7, r3, 1, 4, 2
	two_rows r5, r6, r7, r3, r4, 2, 8, 6
	two_rows r6, r7, r3, r4, r5, 3, 12, 10
	row	r7, r3, r4, r5, 2, 14
	adds	r0, #PRODUCT + 16
	pop	{r1, r2}
	adds	r1, r7
	adcs	r3, r2
	pop	{r2, r6}
	adcs	r4, r2
	adcs	r5, r6
	stm	r0!, {r1, r3-r5}
	bx	lr
end_function half_product

/* The frame. The high halves are used up before the low product takes their place. */
#define LOW_HALVES   0
#define HIGH_HALVES  32
#define WHOLE        32
#define DIFFERENCES  96
#define MIDDLE       128
#define FRAME        160

/* Copies out the halves of [r1], and the size of their difference. r3 is -1 if that is negative. */
.macro halve offset
	ldm	r1!, {r4-r7}
	add	r0, sp, #LOW_HALVES + \offset
	stm	r0!, {r4-r7}
	ldm	r1!, {r0, r3}
	str	r0, [sp, #HIGH_HALVES + \offset]
	str	r3, [sp, #HIGH_HALVES + \offset + 4]
	subs	r4, r0
	sbcs	r5, r3
	ldm	r1!, {r0, r3}
	str	r0, [sp, #HIGH_HALVES + \offset + 8]
	str	r3, [sp, #HIGH_HALVES + \offset + 12]
	sbcs	r6, r0
	sbcs	r7, r3
	sbcs	r3, r3
	.irp word, r4, r5, r6, r7
	eors	\word, r3
	.endr
	subs	r4, r3
	.irp word, r5, r6, r7
	sbcs	\word, r3
	.endr
	add	r0, sp, #DIFFERENCES + \offset
	stm	r0!, {r4-r7}
.endm

/* [r0] = [r1] op [r2], over eight words, moving the pointers. `flip` is XORed into [r1]. */
.macro stream first, rest, flip
	.irp op, \first, \rest, \rest, \rest
	ldm	r1!, {r4, r5}
	.ifnb \flip
	eors	r4, \flip
	eors	r5, \flip
	.endif
	ldm	r2!, {r6, r7}
	\op	r4, r6
	\rest	r5, r7
	stm	r0!, {r4, r5}
	.endr
.endm

.macro point_at sum, other
	add	r0, sp, #\sum
	mov	r1, r0
	add	r2, sp, #\other
.endm

/* One word of low + 977 high + 2^32 high. r0 points at high, r1 is 977, r2 is 0, r3 is the carry. */
.macro reduce_word index, word
	ldrh	\word, [r0, #4 * \index]
	muls	\word, r1
	.if \index > 0
	adds	\word, r3
	.endif
	ldrh	r4, [r0, #4 * \index + 2]
	muls	r4, r1
	lsrs	r3, r4, #16
	lsls	r4, r4, #16
	adds	\word, r4
	adcs	r3, r2
	ldr	r4, [sp, #WHOLE + 4 * \index]
	adds	\word, r4
	adcs	r3, r2
	.if \index > 0
	ldr	r4, [r0, #4 * \index - 4]
	adds	\word, r4
	adcs	r3, r2
	.endif
	str	\word, [sp, #WHOLE + 4 * \index]
.endm

/* Karatsuba: the middle term is low + high - (a0 - a1) (b0 - b1). */
function etch_field_mul
	push	{r0, r4-r7, lr}
	sub	sp, #FRAME
	halve	0
	mov	r12, r3
	mov	r1, r2
	halve	B
	mov	r2, r12
	eors	r3, r2
	mvns	r3, r3
	mov	r12, r3				/* -1 to subtract the third product, 0 to add it */
	.irp operands, HIGH_HALVES, LOW_HALVES, DIFFERENCES
	add	r0, sp, #\operands
	bl	half_product
	.endr

	/* r3 goes on as the middle term's ninth word. */
	mov	r3, r12
	point_at MIDDLE, WHOLE
	lsrs	r4, r3, #1
	stream	adcs, adcs, r3
	movs	r4, #0
	adcs	r3, r4
	add	r0, sp, #MIDDLE
	mov	r1, r0
	stream	adds, adcs
	movs	r4, #0
	adcs	r3, r4
	point_at (WHOLE + 16), MIDDLE
	stream	adds, adcs
	movs	r2, #0
	ldm	r1!, {r4-r7}
	adcs	r4, r3
	.irp word, r5, r6, r7
	adcs	\word, r2
	.endr
	stm	r0!, {r4-r7}

	subs	r0, #32
	ldr	r1, =977
	.irp index, 0, 1, 2, 3, 4, 5, 6, 7
	reduce_word \index, r5
	.endr

	/* The excess (r5, r3) is under 2^33. (r5, r4, r3) becomes excess (2^32 + 977). */
	adds	r0, r3, r7
	first_carry r5
	uxth	r3, r0
	muls	r3, r1
	lsrs	r4, r0, #16
	lsls	r6, r5, #16
	orrs	r4, r6
	muls	r4, r1
	lsls	r6, r4, #16
	lsrs	r4, r4, #16
	adds	r3, r6
	adcs	r4, r0
	adcs	r5, r2
	add	sp, #WHOLE
	pop	{r0, r6, r7}
	adds	r3, r0
	adcs	r4, r6
	adcs	r5, r7
	ldr	r0, [sp, #FRAME - WHOLE - 12]
	pop	{r6, r7}
	adcs	r6, r2
	adcs	r7, r2
	str	r6, [r0, #12]
	str	r7, [r0, #16]
	pop	{r1, r6, r7}
	.set at, 20
	.irp word, r1, r6, r7
	adcs	\word, r2
	str	\word, [r0, #at]
	.set at, at + 4
	.endr
	/* If that carried, what is left is under 2^66, so the last fold ends in three words. */
	first_carry r6
	ldr	r1, =977
	muls	r1, r6
	adds	r3, r1
	adcs	r4, r6
	adcs	r5, r2
	stm	r0!, {r3-r5}
	add	sp, #FRAME - WHOLE - 32 + 4
	pop	{r4-r7, pc}
end_function etch_field_mul

/* (r2, r1) = 2^32 + 977 if there was a carry or borrow, and else 0. r3 is 0. */
.macro weigh_carry
	first_carry r2
	ldr	r1, =977
	muls	r1, r2
.endm

.macro weigh_borrow
	sbcs	r2, r2
	negs	r2, r2
	ldr	r1, =977
	muls	r1, r2
.endm

/* What wraps round twice is within 2^33 of the edge, so the second fold ends in two words. */
.macro linear name, first, rest, weigh
function \name
	push	{r4-r7, lr}
	stream	\first, \rest
	\weigh
	movs	r3, #0
	subs	r0, #32
	ldm	r0!, {r4-r7}
	\first	r4, r1
	\rest	r5, r2
	\rest	r6, r3
	\rest	r7, r3
	push	{r4-r7}
	mov	r1, r0
	ldm	r1!, {r4-r7}
	.irp word, r4, r5, r6, r7
	\rest	\word, r3
	.endr
	stm	r0!, {r4-r7}
	\weigh
	pop	{r4-r7}
	\first	r4, r1
	\rest	r5, r2
	subs	r0, #32
	stm	r0!, {r4-r7}
	pop	{r4-r7, pc}
end_function \name
.endm

	linear	etch_field_add, adds, adcs, weigh_carry
	linear	etch_field_sub, subs, sbcs, weigh_borrow

.macro gather sum, word
	bics	\word, r3
	add	\sum, \word
.endm

/* r2 has one bit for each row, and r3 is 0 for the row that is wanted. */
function etch_comb_scan
	push	{r0, r4-r7, lr}
	mov	r4, r8
	mov	r5, r9
	mov	r6, r10
	mov	r7, r11
	ldr	r3, =32 * COMB_ENTRIES
	adds	r3, r1
	push	{r3-r7}
	movs	r0, #1
	lsls	r0, r2
	movs	r2, r0
	movs	r0, #0
	.irp sum, r4, r8, r9, r10, r11, r12, lr
	mov	\sum, r0
	.endr
1:	.rept 4
	lsrs	r2, r2, #1
	sbcs	r3, r3
	ldm	r1!, {r5-r7}
	gather	r0, r5
	gather	r4, r6
	gather	r8, r7
	ldm	r1!, {r5-r7}
	gather	r9, r5
	gather	r10, r6
	gather	r11, r7
	ldm	r1!, {r5, r6}
	gather	r12, r5
	gather	lr, r6
	.endr
	ldr	r3, [sp]
	cmp	r1, r3
	bne	1b

	ldr	r1, [sp, #20]
	mov	r5, r8
	mov	r6, r9
	stm	r1!, {r0, r4-r6}
	mov	r4, r10
	mov	r5, r11
	mov	r6, r12
	mov	r7, lr
	stm	r1!, {r4-r7}
	pop	{r3-r7}
	mov	r8, r4
	mov	r9, r5
	mov	r10, r6
	mov	r11, r7
	pop	{r0, r4-r7, pc}
end_function etch_comb_scan

#endif
