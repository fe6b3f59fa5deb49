/* What the Cortex-M kernels share. They follow the AAPCS, and use neither the FPU nor IT blocks. */

	.syntax unified
	.thumb
	/* Callers may rely on an 8-byte aligned stack: these functions call no C. */
	.eabi_attribute Tag_ABI_align_preserved, 1

.macro function name
	.section .text.\name, "ax", %progbits
	.balign 4
	.global \name
	.type \name, %function
\name:
.endm

.macro end_function name
	.ltorg
	.size \name, . - \name
.endm
