"""Walks through a call in Unicorn, and gives the state that each fault would leave."""

import random
import re
import threading
import time
from bisect import bisect
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import unicorn
from machine import RAM_SIZE, RETURN, STACK, STACK_SIZE, THUMB_STATE, Machine
from unicorn import arm_const as arm

PC, LR = arm.UC_ARM_REG_PC, arm.UC_ARM_REG_LR
REGISTERS = [getattr(arm, f"UC_ARM_REG_R{number}") for number in range(13)]
REGISTERS += [arm.UC_ARM_REG_SP, LR, arm.UC_ARM_REG_XPSR]
NOWHERE = 0x10000000
NOPS = {2: b"\x00\xbf", 4: b"\xaf\xf3\x00\x80"}
# Of this thread's CPU time. The longest call takes under a quarter of it.
HANG_SECONDS = 0.1


class State(NamedTuple):
    pc: int
    registers: tuple[int, ...]
    ram: bytes

    def flipped(self, bit: int) -> "State":
        """The bit's number is 8 times its address, plus its place in the byte."""
        ram = bytearray(self.ram)
        ram[bit // 8 - STACK] ^= 1 << bit % 8
        return self._replace(ram=bytes(ram))


class Sources:
    """Which file each address was compiled from, by the linker's map."""

    def __init__(self, program: Path) -> None:
        text = program.with_suffix(".map").read_text().partition("Linker script and memory map")[2]
        pattern = r"^ \.text\.?(\S*)\s+(0x\w+) +0x0*[1-9a-f]\w* (\S+)$"
        rows = re.findall(pattern, text, re.M)
        self.rows = sorted((int(start, 16), f"{file} {name}") for name, start, file in rows)
        self.starts = [start for start, _ in self.rows]

    def __getitem__(self, address: int) -> str:
        return self.rows[bisect(self.starts, address) - 1][1]


class Core(Machine):
    def save(self) -> State:
        *registers, pc = self.core.reg_read_batch([*REGISTERS, PC])
        return State(pc, tuple(registers), bytes(self.core.mem_read(STACK, RAM_SIZE)))

    def restore(self, state: State) -> None:
        self.core.mem_write(STACK, state.ram)
        self.core.reg_write_batch([*zip(REGISTERS, state.registers, strict=True)])
        # A crash may have left the core inside an IT block.
        self.core.reg_write(arm.UC_ARM_REG_EPSR, THUMB_STATE)
        self.core.reg_write(PC, state.pc | 1)

    def about_to_call(self, name: str, argument: int = 0) -> State:
        registers = argument, *[0] * 12, STACK + STACK_SIZE - 8, RETURN | 1, THUMB_STATE
        return State(self.symbols[name] & ~1, registers, self.save().ram)


class Runner(Core):
    """Runs at full speed. Counting instructions would be slow, so a thread ends what hangs."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.clock = time.pthread_getcpuclockid(threading.get_ident())
        self.lock, self.deadline = threading.Lock(), None
        threading.Thread(target=self.end_hangs, daemon=True).start()

    def end_hangs(self) -> None:
        while True:
            time.sleep(HANG_SECONDS / 4)
            with self.lock:
                if self.deadline and time.clock_gettime(self.clock) > self.deadline:
                    self.core.emu_stop()

    def finish(self, state: State) -> bool:
        """Whether the call returns, and neither crashes nor hangs."""
        self.restore(state)
        self.deadline = time.clock_gettime(self.clock) + HANG_SECONDS
        try:
            self.core.emu_start(state.pc | 1, RETURN)
        except unicorn.UcError:
            return False
        finally:
            with self.lock:
                self.deadline = None
        return self.core.reg_read(PC) == RETURN


class Walker(Core):
    def walk(self, start: State, is_kernel, gap: int, seed: int) -> Iterator[tuple[int, bool]]:
        """Stops before each instruction, but for only about one in `gap` of a kernel's."""
        source = random.Random(seed)
        self.restore(start)
        pc = start.pc
        while pc != RETURN:
            if not is_kernel(pc):
                yield pc, False
                pc = self.step(pc)
                continue
            back = self.core.reg_read(LR) & ~1
            # Code that is already translated would run on past the end.
            self.core.ctl_remove_cache(back, back + 2)
            while (pc := self.step(pc, 1 + int(source.expovariate(1 / gap)), back)) != back:
                yield pc, True

    def step(self, pc: int, count: int = 1, until: int = RETURN) -> int:
        """Unicorn never stops inside an IT block."""
        self.core.emu_start(pc | 1, until, count=count)
        return self.core.reg_read(PC)

    def size_at(self, address: int) -> int:
        return 4 if self.core.mem_read(address + 1, 1)[0] >= 0xE8 else 2

    def patch(self, address: int, code: bytes) -> bytes:
        old = bytes(self.core.mem_read(address, len(code)))
        self.core.mem_write(address, code)
        self.core.ctl_remove_cache(address - 16, address + len(code))
        return old

    def skips(self) -> list[State]:
        """Without the next instruction and, if that is an IT, without each that it governs."""
        before = self.save()
        address = before.pc + self.size_at(before.pc)
        states = [before._replace(pc=address)]
        mask, opcode = self.core.mem_read(before.pc, 2)
        while opcode == 0xBF and mask & 15:
            code = self.patch(address, NOPS[self.size_at(address)])
            try:
                self.step(before.pc)
                states.append(self.save())
            except unicorn.UcError:
                states.append(before._replace(pc=NOWHERE))
            self.patch(address, code)
            self.restore(before)
            address, mask = address + len(code), mask << 1 & 15
        return states
