"""Models the cycles that a Cortex-M4 takes to sign and to verify, from a run in Unicorn."""

import argparse
import random
import re
import subprocess
import sys
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import unicorn

sys.path.append(str(Path(__file__).parents[1] / "crypto" / "evidence"))
from curve import big_endian, rfc_6979, signature  # noqa: E402
from machine import FLASH_SIZE, Machine  # noqa: E402

VECTORS = 4
REFILL = 2  # After a taken branch. The manual says from 1 to 3.

# An STM32F439 at 168 or 180 MHz: its flash, and the lines that its accelerator keeps.
WAIT_STATES, LINE_SIZE, CODE_LINES, DATA_LINES = 5, 16, 64, 8

SINGLE_ACCESS = re.compile(r"(ldr|str)(?!d)")


class Instruction(NamedTuple):
    size: int
    name: str
    operands: str

    def cycles(self, before: str) -> int:
        """From the Cortex-M4 Technical Reference Manual, section 3.3."""
        if self.name.startswith(("ldm", "stm", "push", "pop")):
            return 2 + self.operands.partition("{")[2].count(",")
        if self.name.startswith(("ldrd", "strd")):
            return 3
        if self.name.startswith("ldr"):
            return 1 if SINGLE_ACCESS.match(before) else 2
        return 7 if self.name.startswith(("udiv", "sdiv")) else 1


class Cache:
    def __init__(self, size: int) -> None:
        self.size, self.lines = size, {}

    def misses(self, line: int) -> bool:
        missed = self.lines.pop(line, True)
        self.lines[line] = False
        if len(self.lines) > self.size:
            del self.lines[next(iter(self.lines))]
        return missed


class Model:
    def __init__(self, program: Path) -> None:
        self.machine = Machine(program)
        prefix = "riscv64-unknown-elf" if self.machine.cpu == "rv32im" else "arm-none-eabi"
        listing = subprocess.check_output([f"{prefix}-objdump", "-d", program], text=True)
        rows = re.findall(r"^ *(\w+):\t([0-9a-f ]+)\t(\S+)\t?(.*)$", listing, re.M)
        self.code = {
            int(at, 16): Instruction(len(raw.replace(" ", "")) // 2, name, operands)
            for at, raw, name, operands in rows
        }
        self.functions = [(int(a, 16), f) for a, f in re.findall(r"^(\w+) <(.+)>:$", listing, re.M)]
        self.data, self.data_misses = Cache(DATA_LINES), 0
        self.block = cache(self.block)
        self.machine.watch_blocks()
        self.machine.core.hook_add(unicorn.UC_HOOK_MEM_READ, self.on_read, None, 1, FLASH_SIZE)

    def on_read(self, _core, _access, address, _size, _value, _data) -> None:
        self.data_misses += self.data.misses(address // LINE_SIZE)

    def block(self, start: int, size: int) -> tuple[int, Counter]:
        """Its instructions, and the cycles spent in each line of flash."""
        count, lines, address, before = 0, Counter(), start, ""
        while address < start + size:
            instruction = self.code[address]
            address += instruction.size
            lines[(address - 1) // LINE_SIZE] += instruction.cycles(before)
            count, before = count + 1, instruction.name
        return count, lines

    def cycles(self) -> tuple[int, int]:
        """Of the last call: with no wait states, and with them. The next line is prefetched."""
        code, plain, waits = Cache(CODE_LINES), 0, WAIT_STATES * self.data_misses
        end, current, spent = 0, -2, 0
        for start, size in self.machine.trace.blocks:
            plain += REFILL * (start != end)
            end = start + size
            for line, cycles in self.block(start, size)[1].items():
                if line != current:
                    if code.misses(line):
                        head_start = spent - 1 if line == current + 1 else 0
                        waits += max(0, WAIT_STATES - head_start)
                    current, spent = line, 0
                plain, spent = plain + cycles, spent + cycles
        return plain, plain + waits

    def profile(self) -> Counter:
        totals = Counter()
        for (start, size), times in Counter(self.machine.trace.blocks).items():
            name = self.functions[bisect(self.functions, (start + 1, "")) - 1][1]
            totals[name] += times * self.block(start, size)[0]
        return totals

    def operations(self) -> Iterator[str]:
        """Stops after each call, once its result is checked."""
        source, call = random.Random(1), self.machine.call
        call("subject_seed", source.randbytes(32))
        for _ in range(VECTORS):
            key, digest = source.getrandbits(255), source.getrandbits(256)
            extra, public_key, out = source.randbytes(32), bytearray(64), bytearray(65)
            assert call("subject_keygen", public_key, big_endian(key))
            self.data_misses = 0
            assert call("subject_sign", out, big_endian(digest), big_endian(key), extra)
            assert out == signature(digest, key, rfc_6979(digest, key, extra))
            yield "sign"
            self.data_misses = 0
            assert call("subject_verify", out, big_endian(digest), public_key)
            yield "verify"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", action="store_true", help="instructions by function, instead")
    parser.add_argument("program", type=Path)
    options = parser.parse_args()
    model, totals = Model(options.program), Counter()
    for operation in model.operations():
        if options.profile:
            totals[f"{operation} in all"] += (profile := model.profile()).total()
            totals.update({f"{operation} {name}": count for name, count in profile.items()})
        else:
            plain, waiting = model.cycles()
            totals.update({f"cycles {operation}": plain, f"waiting {operation}": waiting})
    for name, total in sorted(totals.items(), key=lambda item: (item[0].split()[0], -item[1])):
        print(f"# {name} {total // VECTORS}")


if __name__ == "__main__":
    main()
