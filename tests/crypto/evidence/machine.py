"""Calls functions of a compiled 32-bit program in Unicorn, and watches what they do."""

from array import array
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

FLASH_SIZE = 0x200000
STACK, STACK_SIZE = 0x20000000, 0x2000
BUFFERS, BUFFER_SIZE = 0x20002000, 0x100
RAM_SIZE = 0x6000
RETURN = 0x30000000
THUMB_STATE = 1 << 24
PAINT = b"\xa5"


class Abi(NamedTuple):
    arch: int
    mode: int
    arguments: list[int]
    temporaries: list[int]
    preserved: list[int]
    sp: int
    link: int
    code_bit: int  # Set in the address of a function.
    return_instruction: bytes


def registers(module: object, prefix: str, numbers: range) -> list[int]:
    return [getattr(module, f"{prefix}{number}") for number in numbers]


THUMB = Abi(
    unicorn.UC_ARCH_ARM,
    unicorn.UC_MODE_THUMB,
    registers(arm, "UC_ARM_REG_R", range(4)),
    [arm.UC_ARM_REG_R12],
    registers(arm, "UC_ARM_REG_R", range(4, 12)),
    arm.UC_ARM_REG_SP,
    arm.UC_ARM_REG_LR,
    1,
    b"\x70\x47",
)
RV32 = Abi(
    unicorn.UC_ARCH_RISCV,
    unicorn.UC_MODE_RISCV32,
    registers(riscv, "UC_RISCV_REG_A", range(8)),
    registers(riscv, "UC_RISCV_REG_T", range(7)),
    registers(riscv, "UC_RISCV_REG_S", range(12)),
    riscv.UC_RISCV_REG_SP,
    riscv.UC_RISCV_REG_RA,
    0,
    b"\x67\x80\x00\x00",
)
CPUS = {
    "m0": (THUMB, arm.UC_CPU_ARM_CORTEX_M0),
    "m3": (THUMB, arm.UC_CPU_ARM_CORTEX_M3),
    "m4": (THUMB, arm.UC_CPU_ARM_CORTEX_M4),
    "m33": (THUMB, arm.UC_CPU_ARM_CORTEX_M33),
    "rv32im": (RV32, riscv.UC_CPU_RISCV32_ANY),
}


@dataclass
class Trace:
    """Blocks are straight code, so they and the conditions name every instruction that ran."""

    blocks: list[tuple[int, int]] = field(default_factory=list)
    conditions: list[bool] = field(default_factory=list)
    addresses: array = field(default_factory=lambda: array("I"))


def holds(condition: int, status: int) -> bool:
    """ConditionPassed, from the Armv7-M Architecture Reference Manual."""
    n, z, c, v = (bool(status >> bit & 1) for bit in (31, 30, 29, 28))
    return [z, c, n, v, c and not z, n == v, n == v and not z, True][
        condition >> 1
    ] != condition & 1


class Machine:
    def __init__(self, path: Path) -> None:
        self.cpu = path.parent.name.split("-")[0]
        self.abi, model = CPUS[self.cpu]
        self.scratch = [*self.abi.arguments, *self.abi.temporaries, self.abi.link]
        self.core = unicorn.Uc(self.abi.arch, self.abi.mode)
        self.core.ctl_set_cpu_model(model)
        self.core.mem_map(0, FLASH_SIZE, unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        self.core.mem_map(STACK, RAM_SIZE, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
        self.core.mem_map(RETURN, 0x1000)
        with path.open("rb") as file:
            elf = ELFFile(file)
            for segment in elf.iter_segments("PT_LOAD"):
                self.core.mem_write(segment["p_vaddr"], segment.data())
            symbols = list(elf.get_section_by_name(".symtab").iter_symbols())
            self.symbols = {symbol.name: symbol["st_value"] for symbol in symbols}
            self.sizes = {symbol.name: symbol["st_size"] for symbol in symbols}
        if self.abi is RV32:
            self.core.reg_write(riscv.UC_RISCV_REG_GP, self.symbols.get("__global_pointer$", 0))
        self.trace = Trace()

    def call(self, name: str, *arguments: bytes | bytearray | int) -> int:
        """Passes bytes by address, and copies a bytearray back. Repeating one aliases it."""
        values, places = [], {}
        for index, argument in enumerate(arguments):
            if isinstance(argument, int):
                values.append(argument)
                continue
            place = BUFFERS + index * BUFFER_SIZE
            if isinstance(argument, bytearray):
                place = places.setdefault(id(argument), (place, argument))[0]
            self.core.mem_write(place, bytes(argument))
            values.append(place)

        abi, top = self.abi, STACK + STACK_SIZE - 16
        self.core.mem_write(STACK, PAINT * STACK_SIZE)
        initial = {register: register for register in self.scratch + abi.preserved}
        initial |= zip(abi.arguments, values, strict=False)
        initial |= {abi.sp: top, abi.link: RETURN | abi.code_bit}
        self.core.reg_write_batch(list(initial.items()))
        if len(values) > len(abi.arguments):
            self.core.mem_write(top, values[-1].to_bytes(4, "little"))
        self.trace = Trace()
        self.core.emu_start(self.symbols[name] | abi.code_bit, RETURN)

        result, sp, *preserved = self.core.reg_read_batch(
            [abi.arguments[0], abi.sp, *abi.preserved]
        )
        assert (sp, preserved) == (top, abi.preserved), f"{name} broke the ABI"
        for place, buffer in places.values():
            buffer[:] = self.core.mem_read(place, len(buffer))
        return result

    def residue(self) -> tuple[bytes, list[int]]:
        """What the last call left on the stack, and in the registers that it need not restore."""
        stack = bytes(self.core.mem_read(STACK, STACK_SIZE))
        return stack, [self.core.reg_read(register) for register in self.scratch]

    def instructions(self, blocks: list[tuple[int, int]]) -> dict[int, int]:
        """Each instruction in the blocks, by address. For Thumb, its first halfword."""
        found = {}
        for start, size in set(blocks):
            code, offset = self.core.mem_read(start, size), 0
            while offset < size:
                width = 2 if self.abi is THUMB else 4
                first = int.from_bytes(code[offset : offset + width], "little")
                found[start + offset] = first
                offset += 4 if first >= 0xE800 else width
        return found

    def watch_blocks(self) -> None:
        def on_block(_core, address, size, _data):
            self.trace.blocks.append((address, size))

        self.core.hook_add(unicorn.UC_HOOK_BLOCK, on_block)
        self.core.ctl_flush_tb()

    def watch_the_rest(self, instructions: dict[int, int]) -> None:
        """Adds memory addresses, and the conditions of the IT instructions among these."""

        block_of_last_it = -1

        def on_memory(core, _access, address, _size, _value, _data):
            self.trace.addresses.append(address)
            # To call us from inside an IT block, Unicorn stores the IT state, and never clears it.
            if len(self.trace.blocks) == block_of_last_it:
                core.reg_write(arm.UC_ARM_REG_EPSR, THUMB_STATE)

        def on_it(core, _address, _size, condition):
            nonlocal block_of_last_it
            block_of_last_it = len(self.trace.blocks)
            self.trace.conditions.append(holds(condition, core.reg_read(arm.UC_ARM_REG_XPSR)))

        self.core.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, on_memory)
        for address, first in instructions.items():
            if self.abi is THUMB and first >> 8 == 0xBF and first & 15:
                self.core.hook_add(unicorn.UC_HOOK_CODE, on_it, first >> 4 & 15, address, address)
        self.core.ctl_flush_tb()
