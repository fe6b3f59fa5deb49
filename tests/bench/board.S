/* All that an MPS2 board needs before newlib, whose semihosting gives main its arguments and I/O. */
#ifdef __arm__
	.syntax unified
	.thumb

	.section .vectors, "a"
	.word	board_stack_top
	.word	_start
	.rept	14
	.word	fault
	.endr

	.text
	.type	fault, %function
fault:	bl	abort
#endif
