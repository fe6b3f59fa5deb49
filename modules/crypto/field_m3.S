/*
 * Field multiplication for the Cortex-M3, whose long multiplies end early on small operands. It
 * uses only MUL and MLA. See field.h.
 *
 * Each operand becomes 20 limbs of 13 bits, so a column of products stays under 2^31 with no
 * carries. Columns are summed five at a time in r0 to r4, from pairs of a in r11 and r12 and a
 * window of b in r5 to r10, while lr keeps the total of the column before. The high columns come
 * first and fold into the low ones, since 2^260 = 2^36 + 15632 modulo p.
 *
 * A product of different numbers takes Karatsuba's three products of ten limbs, in place of four.
 * Its partial sums may wrap round 2^32, since the columns that they end in do not.
 *
 * Every loop and condition here is the assembler's: the code is straight.
 */
#include "cpu.h"

#if KERNEL_M3
#include "thumb.inc"

#define LIMBS 20
#define HALF  10
#define BITS  13
/* The stack offset of what was on top when `depth` was `mark`. */
#define AT(mark) (depth - (mark))

/* Calls a macro with the values of its arguments, so that they can number registers. */
.macro numbered name, arg1, arg2, arg3, arg4=0
	.altmacro
	\name	%(\arg1), %(\arg2), %(\arg3), %(\arg4)
	.noaltmacro
.endm

.macro extract to, from, at, width
	ubfx	r\to, r\from, #\at, #\width
.endm

.macro insert to, from, at, width
	bfi	r\to, r\from, #\at, #\width
.endm

.macro product sum, x, y, unused
	.if (started >> \sum) % 2
	mla	r\sum, r\x, r\y, r\sum
	.else
	mul	r\sum, r\x, r\y
	.endif
	.set started, started | (1 << \sum)
.endm

.macro take from, what, unused, unused_too
	sub	r\from, r\from, r\what
.endm

.macro give to, what, unused, unused_too
	add	r\to, r\to, r\what
.endm

.macro add_five to, what
	.irp index, 0, 1, 2, 3, 4
	numbered give, (\to + \index), (\what + \index), 0
	.endr
.endm

.macro load_pair first, second, offset, unused
	ldrd	r\first, r\second, [sp, #\offset]
.endm

/* Pushes the limbs of r4 to r11 in fours, each four followed by its doubles for a square. */
.macro unpack
	.set limb, LIMBS
	.rept LIMBS
	.set limb, limb - 1
	.set word, limb * BITS / 32
	.set shift, limb * BITS - 32 * word
	.if shift + BITS <= 32
	numbered extract, (limb & 3), (4 + word), shift, BITS
	.else
	numbered extract, (limb & 3), (4 + word), shift, (32 - shift)
	.if word < 7
	numbered insert, (limb & 3), (5 + word), (32 - shift), (shift + BITS - 32)
	.endif
	.endif
	.if (limb & 3) == 0
	push	{r0-r3}
	.set depth, depth + 16
	.if squaring
	lsls	r0, r0, #1
	lsls	r1, r1, #1
	lsls	r2, r2, #1
	lsls	r3, r3, #1
	push	{r0-r3}
	.set depth, depth + 16
	.endif
	.endif
	.endr
.endm

/*
 * Adds five columns of the product of `size` limbs, which start at the marks. A square takes each
 * pair of limbs once, with b = 2 a.
 */
.macro add_columns first, size, a, b
	.set a_pair, -1
	.set b_pair, LIMBS
	.set i, 0
	.rept \size
	.set j, \first + 4 - i
	.rept 5
	.if j >= 0 && j < \size && (j >= i || squaring == 0)
	.if a_pair != i / 2
	.set a_pair, i / 2
	numbered load_pair, 11, 12, (AT(\a) + i / 4 * stride + 4 * (i & 2))
	.endif
	.if squaring && i == j
	numbered product, (i + j - \first), (11 + (i & 1)), (11 + (i & 1))
	.else
	.set window, 5 + 2 * (j / 2 - j / 6 * 3)
	.if j / 2 < b_pair
	.set b_pair, j / 2
	numbered load_pair, window, (window + 1), (AT(\b) + j / 4 * stride + 4 * (j & 2))
	.endif
	numbered product, (i + j - \first), (11 + (i & 1)), (window + (j & 1))
	.endif
	.endif
	.set j, j - 1
	.endr
	.set i, i + 1
	.endr
.endm

.macro save_columns mark, registers=r0-r4
	push	{\registers}
	.set depth, depth + 20
	.set \mark, depth
.endm

.macro load_columns mark, registers=r0-r4
	.if AT(\mark) == 0
	ldm	sp, {\registers}
	.else
	add	r12, sp, #AT(\mark)
	ldm	r12, {\registers}
	.endif
.endm

/* Pushes the differences of two halves' limbs. */
.macro differences left, right
	load_columns \left, r0-r9
	.set i, 0
	.rept HALF / 2
	ldrd	r11, r12, [sp, #AT(\right) + 4 * i]
	numbered take, i, 11, 0
	numbered take, (i + 1), 12, 0
	.set i, i + 2
	.endr
	push	{r0-r9}
	.set depth, depth + 4 * HALF
.endm

/*
 * With a = (a1, a0) and b = (b1, b0), let a0 b0 = (x1, x0) and a1 b1 = (y1, y0), ten columns each.
 * The product is (y1, y1 + t, x0 + t, x0), where t = x1 + y0, plus (a0 - a1) (b1 - b0) in the
 * middle. This saves five columns each of x0, y1 and x0 + t, and leaves those of y1 + t.
 */
.macro outer_columns half
	.set started, 0
	add_columns (5 * \half), HALF, a_mark, b_mark
	save_columns x0_\half
	.set started, 0
	add_columns (HALF + 5 * \half), HALF, a_upper, b_upper
	.if \half
	movs	r4, #0				/* Column 39 has no products. */
	.endif
	save_columns y1_\half
	.set started, 0
	add_columns (HALF + 5 * \half), HALF, a_mark, b_mark
	add_columns (5 * \half), HALF, a_upper, b_upper
	load_columns x0_\half, r5-r9
	add_five 5, 0
	save_columns x0_t_\half, r5-r9
	load_columns y1_\half, r5-r9
	add_five 0, 5
.endm

/* Leaves five columns of the whole product in r0 to r4. The high ones must come first, in order. */
.macro columns first
	.set half, (\first) / 5 % 2
	.if squaring
	.set started, 0
	add_columns (\first), LIMBS, a_mark, b_mark
	.elseif half
	karatsuba_columns (\first), 1
	.else
	karatsuba_columns (\first), 0
	.endif
.endm

.macro karatsuba_columns first, half
	.if \first < HALF
	load_columns x0_\half
	.elseif \first >= 3 * HALF
	load_columns y1_\half
	.else
	.if \first < LIMBS
	load_columns x0_t_\half
	.else
	outer_columns \half
	.endif
	.set started, 31
	add_columns (\first - HALF), HALF, a_differences, b_differences
	.endif
.endm

.macro carry group
	.if \group > 0
	add	r0, r0, lr, lsr #BITS
	.endif
	add	r1, r1, r0, lsr #BITS
	add	r2, r2, r1, lsr #BITS
	add	r3, r3, r2, lsr #BITS
.endm

.macro high_group group
	columns	(LIMBS + 5 * \group)
	carry	\group
	.if \group < 3
	add	lr, r4, r3, lsr #BITS
	ubfx	r4, lr, #0, #BITS
	.else
	lsrs	r4, r3, #BITS			/* Column 39 has no products. */
	.endif
	ubfx	r0, r0, #0, #BITS
	ubfx	r1, r1, #0, #BITS
	ubfx	r2, r2, #0, #BITS
	ubfx	r3, r3, #0, #BITS
	save_columns high_\group
.endm

/* Leaves two more words of the result in r6 and r7, and high limbs 3 and 4 of the five in r8, r9. */
.macro low_group group, below
	columns	(5 * \group)
	.if \group > 0
	ldrd	r5, r6, [sp, #AT(high_\below) + 12]
	add	r0, r0, r5, lsl #10
	add	r1, r1, r6, lsl #10
	.endif
	load_columns high_\group, r5-r9
	movw	r12, #15632
	mla	r0, r5, r12, r0
	mla	r1, r6, r12, r1
	mla	r2, r7, r12, r2
	mla	r3, r8, r12, r3
	mla	r4, r9, r12, r4
	add	r2, r2, r5, lsl #10
	add	r3, r3, r6, lsl #10
	add	r4, r4, r7, lsl #10
	carry	\group

	/* Five limbs are 65 bits, so each group leaves one more bit in lr for the next. */
	.if \group > 0
	lsr	r6, lr, #BITS - \group
	.endif
	add	lr, r4, r3, lsr #BITS
	bfi	r6, r0, #\group, #BITS
	bfi	r6, r1, #\group + BITS, #BITS
	bfi	r6, r2, #\group + 2 * BITS, #6 - \group
	lsrs	r7, r2, #6 - \group
	bfi	r7, r3, #7 + \group, #BITS
	bfi	r7, lr, #7 + \group + BITS, #12 - \group
	.if \group < 3
	push	{r6, r7}
	.set depth, depth + 8
	.endif
.endm

.macro multiply_and_return
	.irp number, 0, 1, 2, 3
	high_group \number
	.endr
	low_group 0
	low_group 1, 0
	low_group 2, 1
	low_group 3, 2

	/* The excess over 2^256, (r9, r8), is under 2^33: two high limbs, and column 19's top. */
	lsl	r8, r8, #14
	orr	r8, r8, r9, lsl #27
	adds	r8, r8, lr, lsr #9
	mov	r12, #0
	adc	r9, r12, #0
	/* (r9, r8, r10) = excess (2^32 + 977), from its 16-bit halves. */
	movw	lr, #977
	uxth	r10, r8
	lsr	r11, r8, #16
	orr	r11, r11, r9, lsl #16
	mul	r10, r10, lr
	mul	r11, r11, lr
	adds	r10, r10, r11, lsl #16
	adcs	r8, r8, r11, lsr #16
	adc	r9, r9, #0
	pop	{r0-r5}
	adds	r4, r4, r10
	adcs	r5, r5, r8
	adcs	r2, r2, r9
	adcs	r8, r3, #0
	adcs	r9, r0, #0
	adcs	r10, r1, #0
	adcs	r11, r6, #0
	adcs	r12, r7, #0
	/* If that carried, what is left is under 2^66, so the last fold ends in three words. */
	sbc	r1, r1, r1
	bic	r0, lr, r1
	add	r1, r1, #1
	adds	r4, r4, r0
	adcs	r5, r5, r1
	adc	r6, r2, #0
	add	sp, sp, #depth - 24
	ldr	r0, [sp]
	stm	r0, {r4-r6, r8-r12}
	pop	{r0, r4-r11, pc}
.endm

function etch_field_mul
	.set squaring, 0
	.set stride, 16
	.set depth, 0
	push	{r0, r4-r11, lr}
	mov	lr, r2
	ldm	r1, {r4-r11}
	unpack
	.set a_mark, depth
	ldm	lr, {r4-r11}
	unpack
	.set b_mark, depth
	.set a_upper, a_mark - 4 * HALF
	.set b_upper, b_mark - 4 * HALF
	differences b_upper, b_mark
	.set b_differences, depth
	differences a_mark, a_upper
	.set a_differences, depth
	multiply_and_return
end_function etch_field_mul

function etch_field_square
	.set squaring, 1
	.set stride, 32
	.set depth, 0
	push	{r0, r4-r11, lr}
	ldm	r1, {r4-r11}
	unpack
	.set a_mark, depth - 16
	.set b_mark, depth
	multiply_and_return
end_function etch_field_square

#endif
