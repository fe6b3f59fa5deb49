/*
 * Field multiplication for Thumb-2 cores that lack UMAAL: the Cortex-M33 without its DSP extension
 * and, for public numbers alone, the M3. See field.h. t0 to t15 are the words of the product.
 */
#include "cpu.h"

#if KERNEL_UMLAL
#include "thumb.inc"

#if KERNEL_M3
#define etch_field_mul    etch_field_mul_public
#define etch_field_square etch_field_square_public
#endif

/* Adds a factor + `low` to the word, with the carry flag. `high` is then the next `low`. */
.macro step word, low, high, a, factor
	mov	\high, #0
	umlal	\low, \high, \a, \factor
	adcs	\word, \word, \low
.endm

/* (top, w3, w2, w1, w0) = (r11, r10, r9, r8) factor + (w3, w2, w1, w0) + [sp + addend], or 0. */
.macro row w0, w1, w2, w3, top, factor, addend=-1
	.if \addend < 0
	umull	\top, lr, r8, \factor
	.else
	ldr	\top, [sp, #\addend]
	mov	lr, #0
	umlal	\top, lr, r8, \factor
	.endif
	adds	\w0, \w0, \top
	step	\w1, lr, \top, r9, \factor
	step	\w2, \top, lr, r10, \factor
	step	\w3, lr, \top, r11, \factor
	adc	\top, \top, #0
.endm

/* The rows for the words of b from `index` up. Each finishes word `base + index`, on the stack. */
.macro rows base, index, w0, w1, w2, w3, top, factor, other
	.if ((\index) & 1) == 0
	ldrd	\factor, \other, [r2, #4 * (\index)]
	.endif
	.if \base + \index < 8
	row	\w0, \w1, \w2, \w3, \top, \factor
	.else
	row	\w0, \w1, \w2, \w3, \top, \factor, (4 * (\base + \index))
	.endif
	str	\w0, [sp, #4 * (\base + \index)]
	.if \index < 7
	rows	\base, (\index + 1), \w1, \w2, \w3, \top, \w0, \other, \factor
	.else
	strd	\w1, \w2, [sp, #4 * (\base + 8)]
	strd	\w3, \top, [sp, #4 * (\base + 10)]
	.endif
.endm

/* (w4, w3, w2, w1, w0) = (r11, r10, r9, r8) factor. */
.macro first_row w0, w1, w2, w3, w4, factor
	umull	\w0, \w1, r8, \factor
	mov	\w2, #0
	umlal	\w1, \w2, r9, \factor
	mov	\w3, #0
	umlal	\w2, \w3, r10, \factor
	mov	\w4, #0
	umlal	\w3, \w4, r11, \factor
.endm

/* (r7, r6, r5, r4, r3, r0) 2^32 = the products of different words of (r11, r10, r9, r8). */
.macro triangle
	umull	r0, r3, r9, r8
	mov	r4, #0
	umlal	r3, r4, r10, r8
	mov	r5, #0
	umlal	r4, r5, r11, r8
	umull	r12, lr, r10, r9
	adds	r4, r4, r12
	step	r5, lr, r6, r11, r9
	adc	r6, r6, #0
	mov	r7, #0
	umlal	r6, r7, r11, r10
.endm

.macro add_square low, high, word
	umull	r12, lr, \word, \word
	adcs	\low, \low, r12
	adcs	\high, \high, lr
.endm

/* Twice the products of different words, plus each word's square. */
function etch_field_square
	push	{r0, r4-r11, lr}
	sub	sp, sp, #64
	mov	r2, r1
	ldm	r1!, {r8-r11}
	triangle
	add	r12, sp, #4
	stm	r12, {r0, r3, r4}
	movs	r3, #0
	ldrd	r0, r12, [r1]
	row	r5, r6, r7, r3, r4, r0
	row	r6, r7, r3, r4, r0, r12
	strd	r5, r6, [sp, #16]
	ldrd	r6, r12, [r1, #8]
	row	r7, r3, r4, r0, r5, r6
	row	r3, r4, r0, r5, r6, r12
	strd	r7, r3, [sp, #24]
	strd	r4, r0, [sp, #32]
	strd	r5, r6, [sp, #40]

	ldm	r1, {r8-r11}
	triangle
	ldrd	r1, r12, [sp, #36]
	ldr	lr, [sp, #44]
	adds	r1, r1, r0
	adcs	r3, r3, r12
	adcs	r4, r4, lr
	adcs	r5, r5, #0
	adcs	r6, r6, #0
	adc	r7, r7, #0

	/* Double t8 to t14, with the bit that leaves t7. Then the same below, and the squares. */
	ldrd	r12, r0, [sp, #28]
	lsls	r12, r12, #1
	.irp word, r0, r1, r3, r4, r5, r6, r7
	adcs	\word, \word, \word
	.endr
	mov	r8, #0
	adc	r8, r8, #0
	add	r12, sp, #32
	stm	r12, {r0, r1, r3-r8}
	ldm	sp, {r0, r1, r3-r8}
	adds	r1, r1, r1
	.irp word, r3, r4, r5, r6, r7, r8
	adcs	\word, \word, \word
	.endr
	ldm	r2!, {r9-r11}
	umull	r0, lr, r9, r9
	adds	r1, r1, lr
	add_square r3, r4, r10
	add_square r5, r6, r11
	ldm	r2!, {r9-r11}
	add_square r7, r8, r9
	stm	sp, {r0, r1, r3-r8}
	add	r9, sp, #32
	ldm	r9, {r0, r1, r3-r8}
	add_square r0, r1, r10
	add_square r3, r4, r11
	ldm	r2, {r10, r11}
	add_square r5, r6, r10
	add_square r7, r8, r11
	stm	r9, {r0, r1, r3-r8}
	b	etch_field_umlal_reduce
end_function etch_field_square

function etch_field_mul
	push	{r0, r4-r11, lr}
	sub	sp, sp, #64
	ldm	r1!, {r8-r11}
	ldrd	r0, r12, [r2]
	first_row r3, r4, r5, r6, r7, r0
	str	r3, [sp]
	rows	0, 1, r4, r5, r6, r7, r3, r12, r0
	ldm	r1, {r8-r11}
	ldrd	r3, r4, [sp, #16]
	ldrd	r5, r6, [sp, #24]
	rows	4, 0, r3, r4, r5, r6, r7, r0, r12

	/* low + 977 high, with r8 above it; then + 2^32 high. */
	.type	etch_field_umlal_reduce, %function
etch_field_umlal_reduce:
	pop	{r0-r7}
	movw	r12, #977
	ldm	sp, {r8-r11}
	umull	r8, lr, r8, r12
	adds	r0, r0, r8
	step	r1, lr, r8, r9, r12
	step	r2, r8, lr, r10, r12
	step	r3, lr, r8, r11, r12
	ldrd	r9, r10, [sp, #16]
	step	r4, r8, lr, r9, r12
	step	r5, lr, r8, r10, r12
	ldrd	r9, r10, [sp, #24]
	step	r6, r8, lr, r9, r12
	step	r7, lr, r8, r10, r12
	adc	r8, r8, #0
	pop	{r9-r11, lr}
	adds	r1, r1, r9
	adcs	r2, r2, r10
	adcs	r3, r3, r11
	adcs	r4, r4, lr
	pop	{r9-r11, lr}
	adcs	r5, r5, r9
	adcs	r6, r6, r10
	adcs	r7, r7, r11
	adcs	r8, r8, lr

	/* Fold the excess (r9, r8), which is under 2^33. */
	mov	r9, #0
	adc	r9, r9, #0
	umull	r10, r11, r8, r12
	mla	r11, r9, r12, r11
	adds	r11, r11, r8
	adc	r9, r9, #0
	adds	r0, r0, r10
	adcs	r1, r1, r11
	adcs	r2, r2, r9
	.irp word, r3, r4, r5, r6, r7
	adcs	\word, \word, #0
	.endr
	/* If that carried, what is left is under 2^66, so the last fold ends in three words. */
	sbc	r8, r8, r8
	bic	r12, r12, r8
	add	r8, r8, #1
	adds	r0, r0, r12
	adcs	r1, r1, r8
	adc	r2, r2, #0
	ldr	r8, [sp]
	stm	r8, {r0-r7}
	pop	{r0, r4-r11, pc}
end_function etch_field_mul

#endif
