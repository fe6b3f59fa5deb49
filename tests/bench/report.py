"""report.py BUILD FIGURES...: prints tables, writes JSON, and fails if a target is missed."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

KB = 1024
TITLES = {
    "instructions": "Instructions",
    "cycles": "Modelled cycles, no wait states",
    "waiting": "Modelled cycles, 5 wait states",
    "flash": "Flash, in bytes",
    "stack": "Stack, in bytes",
}
PEERS = ("libsecp256k1", "micro-ecc")


class Key(NamedTuple):
    unit: str
    cpu: str
    subject: str
    operation: str


class Target(NamedTuple):
    name: str
    measured: int
    limit: int
    rule: str = ""
    binding: bool = True


Figures = dict[Key, int]


def cpu_name(cpu: str) -> str:
    return cpu if cpu.startswith("rv") else f"cortex-{cpu}"


def read(paths: list[Path]) -> Figures:
    """A peer gets its best figure of any build. Etch's other builds add a suffix to the name."""
    figures: Figures = {}
    for path in paths:
        cpu, *options = path.parent.name.split("-")
        suffix = f"-{options[-1]}" if options and path.stem == "etch" else ""
        lines = re.findall(r"^# ([a-z]+) (\S+) (\d+)$", path.read_text(), re.M)
        for unit, operation, number in lines:
            key = Key(unit, cpu_name(cpu), path.stem, operation + suffix)
            figures[key] = min(int(number), figures.get(key, int(number)))
    return figures


def targets(figures: Figures) -> Iterator[Target]:
    def etch(operation: str, unit: str = "instructions", cpu: str = "m4") -> int:
        return figures[Key(unit, cpu_name(cpu), "etch", operation)]

    def at_most(operation: str, cpu: str, limit: int) -> Target:
        return Target(f"{operation}, {cpu.upper()}", etch(operation, cpu=cpu), limit)

    def against_peer(operation: str, cpu: str, times: float, unit: str = "instructions") -> Target:
        keys = (Key(unit, cpu_name(cpu), peer, operation.split("-")[0]) for peer in PEERS)
        best = min(figures[key] for key in keys if key in figures)
        ours = etch(operation, unit, cpu)
        rule = f"best peer / {times}; it takes {best / ours:.2f} times as many"
        return Target(f"{operation}, {cpu.upper()}", ours, int((best - 1) / times), rule)

    for cpu in ("m4", "m33"):
        yield at_most("sign", cpu, 185_000)
        yield against_peer("sign", cpu, 2.6)
    yield Target("signing table, M4", etch("table", "flash"), 14_000, "bytes")
    yield against_peer("keygen", "m4", 2.6)
    yield at_most("verify", "m4", 315_000)
    yield against_peer("verify", "m4", 2)
    yield against_peer("recover", "m4", 2)
    yield at_most("sign", "m3", 470_000)
    for operation in ("sign", "verify", "recover"):
        yield against_peer(operation, "m3", 1)
    yield at_most("sign", "m0", 1_000_000)
    yield against_peer("sign", "m0", 2)
    yield at_most("sign", "rv32im", 600_000)
    yield against_peer("sign", "rv32im", 1)
    yield at_most("keccak-100", "m4", 10_500)
    yield at_most("transaction", "m4", 235_000)
    yield at_most("reading", "m4", 8_600)
    yield Target("flash, M4", etch("all", "flash"), 40 * KB, "bytes, with verify and Keccak")
    yield Target("stack to sign, M4", etch("sign", "stack"), 3 * KB // 2, "bytes")
    yield Target("flash-small, M4", etch("all-small", "flash"), 16 * KB - 1, "bytes, likewise")
    yield against_peer("sign-small", "m4", 1)
    # A model of a core is too rough to fail a build on.
    cycles = against_peer("sign", "m4", 2.5, "cycles")
    yield cycles._replace(name="sign cycles, M4", rule=f"an aim: {cycles.rule}", binding=False)


def print_table(figures: Figures, unit: str) -> None:
    subjects = ("etch", *PEERS)
    print(f"\n{TITLES[unit]:<36}" + "".join(f"{subject:>14}" for subject in subjects))
    for key in figures:
        # Of Etch's other builds, only signing and flash are worth a row.
        is_variant = key.operation.endswith(("-Os", "-small", "-portable", "-nodsp"))
        is_shown = not is_variant or unit == "flash" or key.operation.startswith("sign-")
        if key.unit == unit and key.subject == "etch" and is_shown:
            row = (figures.get(key._replace(subject=subject)) for subject in subjects)
            cells = "".join(f"{'-':>14}" if cell is None else f"{cell:>14,}" for cell in row)
            print(f"{key.cpu:<12}{key.operation:<24}{cells}")


def write_json(path: Path, figures: Figures, units: tuple[str, ...]) -> None:
    rows = [
        {"cpu": key.cpu, "subject": key.subject, "operation": key.operation, key.unit: number}
        for key, number in figures.items()
        if key.unit in units
    ]
    path.write_text(json.dumps(rows, indent=2) + "\n")


def main(build: Path, paths: list[Path]) -> int:
    figures = read(paths)
    write_json(build / "bench.json", figures, ("instructions",))
    write_json(build / "bench-memory.json", figures, ("flash", "stack"))
    write_json(build / "bench-cycles.json", figures, ("cycles", "waiting"))
    for unit in TITLES:
        print_table(figures, unit)

    print(f"\n{'Target':<20}{'measured':>10}{'at most':>10}")
    goals = list(targets(figures))
    for name, measured, limit, rule, _ in goals:
        verdict = "met" if measured <= limit else "MISSED"
        print(f"{name:<20}{measured:>10,}{limit:>10,}  {verdict:<8}{rule}".rstrip())
    return int(any(goal.binding and goal.measured > goal.limit for goal in goals))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]]))
