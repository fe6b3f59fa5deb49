/* QEMU loads the whole program into one RAM, so nothing is copied at reset. The link sets RAM. */
ENTRY(_start)

SECTIONS
{
	. = RAM;
	.text : { KEEP(*(.vectors)) *(.text*) KEEP(*(.init)) KEEP(*(.fini)) *(.rodata*) }
	.ARM.exidx : { *(.ARM.exidx*) }
	.init_array : { __init_array_start = .; KEEP(*(.init_array*)) __init_array_end = .; }

	/* Apart from the code: a write to a page that holds code is slow in an emulator. */
	.data ALIGN(4K) : { *(.data*) }
	.bss : { __bss_start__ = .; *(.bss*) *(COMMON) __bss_end__ = .; }
	end = ALIGN(8);
	__end__ = end;
	board_stack_top = RAM + 2M;
}
