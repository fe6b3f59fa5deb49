/*
 * Keccak-f[1600] on lanes split into even and odd bits, for every Thumb-2 core. See keccak.c.
 *
 * Rho costs nothing: a word is stored still owing its rotation, and the barrel shifter pays it at
 * the next use (Adomnicai, "An update on Keccak performance on ARMv7-M"). What each position owes
 * is the same in every round, so one round's code serves, going between the state and a copy on
 * the stack. Row 0 owes nothing, which keeps the column parities straight.
 */
#include "cpu.h"

#if KERNEL_THUMB2
#include "thumb.inc"

#define WORD(x, y, half) (40 * (y) + 20 * (half) + 4 * (x))

/* The stack: theta's odd halves, the next round constant's address, and the copy. */
#define THETA    0
#define CONSTANT 20
#define COPY     24
#define FRAME    224

/* Where pi and rho take a word from (from_x, x, from_half), and its rotation to the left. */
.macro trace x, y, half
	.set from_x, ((\x) + 3 * (\y)) % 5
	.set lane, 0
	.irp offset, 0,1,62,28,27, 36,44,6,55,20, 3,10,43,25,39, 41,45,15,21,8, 18,2,61,56,14
	.if lane == from_x + 5 * (\x)
	.set from_half, (\half) ^ (\offset & 1)
	.set rotation, (\offset + 1 - (\half)) / 2
	.endif
	.set lane, lane + 1
	.endr
.endm

.macro find_debt x, y, half
	trace	(\x), (\y), (\half)
	.set debt, 0
	.if (\y) > 0
	.set debt, rotation
	.endif
.endm

/* out = a op (b rotated left). */
.macro rotated op, out, a, b, left
	.if ((\left) & 31) == 0
	\op	\out, \a, \b
	.else
	\op	\out, \a, \b, ror #(-(\left) & 31)
	.endif
.endm

.macro rotate word, left
	.if ((\left) & 31) != 0
	ror	\word, \word, #(-(\left) & 31)
	.endif
.endm

/* Makes rows 1 to 4 of the state at r0 owe their rotations (-1), or pay them (1). */
.macro settle sign
	add	r12, r0, #WORD(0, 1, 0)
	.irp row, 1, 2, 3, 4
	ldm	r12, {r2-r11}
	.set index, 0
	.irp word, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11
	find_debt (index % 5), \row, (index / 5)
	rotate	\word, (\sign * debt)
	.set index, index + 1
	.endr
	stm	r12!, {r2-r11}
	.endr
.endm

.macro add_parities row, index, first, second
	ldrd	r12, lr, [r0, #WORD(\index, \row, 0)]
	find_debt (\index % 5), \row, (\index / 5)
	rotated	eor, \first, \first, r12, debt
	find_debt ((\index + 1) % 5), \row, ((\index + 1) / 5)
	rotated	eor, \second, \second, lr, debt
.endm

/* Loads one input of chi and applies theta. It then owes `owes<x>`. */
.macro fetch word, x, y, half
	trace	\x, \y, \half
	.set owes\x, rotation
	.set column, from_x
	.set side, from_half
	find_debt column, \x, side
	ldr	\word, [r0, #WORD(column, \x, side)]
	.if side == 1
	ldr	r9, [sp, #THETA + 4 * column]
	rotated	eor, \word, r9, \word, debt
	.else
	.set index, 0
	.irp theta, r6, r2, r3, r4, r5
	.if index == column
	rotated	eor, \word, \theta, \word, debt
	.endif
	.set index, index + 1
	.endr
	.endif
.endm

/* out = a ^ (~b & c), owing what a owes. */
.macro chi out, y, a, a_owes, b, b_owes, c, c_owes
	rotated	bic, \out, \c, \b, (\b_owes - \c_owes)
	rotated	eor, \out, \a, \out, (\c_owes - \a_owes)
	.if \y == 0
	rotate	\out, \a_owes
	.endif
.endm

/* This order lets three results replace inputs, and leaves the five in r7 to r11. */
.macro half_row y, half
	fetch	r12, 0, \y, \half
	fetch	r11, 1, \y, \half
	fetch	r7, 2, \y, \half
	fetch	r8, 3, \y, \half
	fetch	lr, 4, \y, \half
	chi	r9, \y, r7, owes2, r8, owes3, lr, owes4
	chi	r10, \y, r8, owes3, lr, owes4, r12, owes0
	chi	r8, \y, r11, owes1, r7, owes2, r8, owes3
	chi	r7, \y, r12, owes0, r11, owes1, r7, owes2
	chi	r11, \y, lr, owes4, r12, owes0, r11, owes1
	.if \y == 0
	ldr	r12, [sp, #CONSTANT]
	ldr	lr, [r12], #4
	str	r12, [sp, #CONSTANT]
	eor	r7, r7, lr
	.endif
	stm	r1!, {r7-r11}
.endm

function etch_keccak_permute
	push	{r4-r11, lr}
	sub	sp, sp, #FRAME
	add	r1, sp, #COPY
	movw	r2, #:lower16:etch_keccak_round_halves
	movt	r2, #:upper16:etch_keccak_round_halves
	str	r2, [sp, #CONSTANT]
	settle	-1

	/* Column parities: even halves in r2 to r6, odd halves in r7 to r11. */
1:	ldm	r0, {r2-r11}
	.irp row, 1, 2, 3, 4
	add_parities \row, 0, r2, r3
	add_parities \row, 2, r4, r5
	add_parities \row, 4, r6, r7
	add_parities \row, 6, r8, r9
	add_parities \row, 8, r10, r11
	.endr

	/* Theta for columns 0 to 4: odd halves on the stack, even ones in r6, r2, r3, r4 and r5. */
	eor	r12, r11, r3
	eor	lr, r7, r4
	strd	r12, lr, [sp, #THETA]
	eor	r12, r8, r5
	eor	lr, r9, r6
	strd	r12, lr, [sp, #THETA + 8]
	eor	r12, r10, r2
	str	r12, [sp, #THETA + 16]
	eor	r6, r6, r8, ror #31
	eor	r2, r2, r9, ror #31
	eor	r3, r3, r10, ror #31
	eor	r4, r4, r11, ror #31
	eor	r5, r5, r7, ror #31

	.irp row, 0, 1, 2, 3, 4
	half_row \row, 0
	half_row \row, 1
	.endr

	mov	r2, r0
	sub	r0, r1, #200
	mov	r1, r2
	ldr	r2, [sp, #CONSTANT]
	ldr	r3, =etch_keccak_round_halves + 24 * 8
	cmp	r2, r3
	bne	1b

	settle	1
	add	sp, sp, #FRAME
	pop	{r4-r11, pc}
end_function etch_keccak_permute

#endif
