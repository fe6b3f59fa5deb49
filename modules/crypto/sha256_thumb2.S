/* SHA-256's compression function, for every Thumb-2 core. See sha256.c. */
#include "cpu.h"

#if KERNEL_SHA256
#include "thumb.inc"

.macro load_words offset
	.set at, \offset
	.irp word, r4, r5, r6, r7, r8, r9, r10, r11
	ldr	\word, [r1, #at]
	rev	\word, \word
	.set at, at + 4
	.endr
	stm	r0!, {r4-r11}
.endm

/* The arguments are W[i], W[i - 2], W[i - 7], W[i - 15] and W[i - 16]. */
.macro expand new, w2, w7, w15, w16
	add	\new, \w7, \w16
	ror	lr, \w15, #7
	eor	lr, lr, \w15, ror #18
	eor	lr, lr, \w15, lsr #3
	add	\new, \new, lr
	ror	lr, \w2, #17
	eor	lr, lr, \w2, ror #19
	eor	lr, lr, \w2, lsr #10
	add	\new, \new, lr
.endm

/* On entry `old` is b ^ c. On exit `new` is a ^ b, which is the next round's b ^ c. */
.macro round a, b, d, e, f, g, h, input, old, new
	add	\h, \h, \input
	eor	\new, \e, \e, ror #5
	eor	\new, \new, \e, ror #19
	add	\h, \h, \new, ror #6
	eor	\new, \f, \g
	and	\new, \new, \e
	eor	\new, \new, \g
	add	\h, \h, \new
	add	\d, \d, \h
	eor	\new, \a, \a, ror #11
	eor	\new, \new, \a, ror #20
	add	\h, \h, \new, ror #2
	eor	\new, \a, \b
	and	\old, \old, \new
	eor	\old, \old, \b
	add	\h, \h, \old
.endm

.macro two_rounds a, b, c, d, e, f, g, h
	pop	{r12, lr}
	ldm	r0!, {r1, r3}
	add	r12, r12, r1
	add	lr, lr, r3
	round	\a, \b, \d, \e, \f, \g, \h, r12, r2, r3
	round	\h, \a, \c, \d, \e, \f, \g, lr, r3, r2
.endm

function etch_sha256_compress
	push	{r0, r4-r11, lr}
	sub	sp, sp, #256
	mov	r0, sp
	load_words 0
	load_words 32

	/* The schedule goes on the stack, and its last eight words stay in r4 to r11. */
	add	r1, sp, #256
	ldr	r2, [sp]
1:	ldrd	r3, r12, [r0, #-60]
	expand	r4, r10, r5, r3, r2
	expand	r5, r11, r6, r12, r3
	ldrd	r3, r2, [r0, #-52]
	expand	r6, r4, r7, r3, r12
	expand	r7, r5, r8, r2, r3
	ldrd	r3, r12, [r0, #-44]
	expand	r8, r6, r9, r3, r2
	expand	r9, r7, r10, r12, r3
	ldrd	r3, r2, [r0, #-36]
	expand	r10, r8, r11, r3, r12
	expand	r11, r9, r4, r2, r3
	stm	r0!, {r4-r11}
	cmp	r0, r1
	bne	1b

	ldr	r0, [r0]
	ldm	r0, {r4-r11}
	ldr	r0, =etch_sha256_rounds
	eor	r2, r5, r6
2:	two_rounds r4, r5, r6, r7, r8, r9, r10, r11
	two_rounds r10, r11, r4, r5, r6, r7, r8, r9
	two_rounds r8, r9, r10, r11, r4, r5, r6, r7
	two_rounds r6, r7, r8, r9, r10, r11, r4, r5
	ldr	r1, =etch_sha256_rounds + 256
	cmp	r0, r1
	bne	2b

	pop	{lr}
	ldm	lr!, {r0-r3}
	add	r4, r4, r0
	add	r5, r5, r1
	add	r6, r6, r2
	add	r7, r7, r3
	ldm	lr!, {r0-r3}
	add	r8, r8, r0
	add	r9, r9, r1
	add	r10, r10, r2
	add	r11, r11, r3
	stmdb	lr, {r4-r11}
	pop	{r4-r11, pc}
end_function etch_sha256_compress

#endif
