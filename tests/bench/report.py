"""report.py BUILD FIGURES...: prints tables, writes JSON, and fails if a target is missed."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

KB = 1024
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


Figures = dict[Key, int]


def read(paths: list[Path]) -> Figures:
    """A peer gets its best figure of any build. Etch's other builds add a suffix to the name."""
    figures: Figures = {}
    for path in paths:
        cpu, *options = path.parent.name.split("-")
        suffix = f"-{options[-1]}" if options and path.stem == "etch" else ""
        lines = re.findall(r"^# (instructions|stack|flash) (\S+) (\d+)$", path.read_text(), re.M)
        for unit, operation, number in lines:
            key = Key(unit, f"cortex-{cpu}", path.stem, operation + suffix)
            figures[key] = min(int(number), figures.get(key, int(number)))
    return figures


def targets(figures: Figures) -> Iterator[Target]:
    def etch(operation: str, unit: str = "instructions", cpu: str = "m4") -> int:
        return figures[Key(unit, f"cortex-{cpu}", "etch", operation)]

    def against_peer(operation: str, cpu: str, times: float) -> Target:
        keys = (Key("instructions", f"cortex-{cpu}", p, operation.split("-")[0]) for p in PEERS)
        best = min(figures[key] for key in keys if key in figures)
        ours = etch(operation, cpu=cpu)
        rule = f"best peer / {times}; it takes {best / ours:.2f} times as many"
        return Target(f"{operation}, {cpu.upper()}", ours, int((best - 1) / times), rule)

    yield against_peer("sign", "m4", 2.6)
    yield against_peer("sign", "m33", 2.6)
    yield against_peer("keygen", "m4", 2.6)
    yield against_peer("verify", "m4", 2)
    yield against_peer("recover", "m4", 2)
    yield against_peer("sign", "m3", 1)
    yield Target("keccak-100, M4", etch("keccak-100"), 10_500)
    yield Target("transaction, M4", etch("transaction"), 235_000)
    yield Target("reading, M4", etch("reading"), 10_000)
    yield Target("flash, M4", etch("all", "flash"), 40 * KB, "bytes, with verify and Keccak")
    yield Target("stack to sign, M4", etch("sign", "stack"), 3 * KB // 2, "bytes")
    yield Target("flash-small, M4", etch("all-small", "flash"), 16 * KB - 1, "bytes, likewise")
    yield against_peer("sign-small", "m4", 1)


def print_table(figures: Figures, unit: str) -> None:
    subjects = ("etch", *PEERS)
    print(f"\n{unit.capitalize():<36}" + "".join(f"{subject:>14}" for subject in subjects))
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
    for unit in ("instructions", "flash", "stack"):
        print_table(figures, unit)

    print(f"\n{'Target':<20}{'measured':>10}{'at most':>10}")
    goals = list(targets(figures))
    for name, measured, limit, rule in goals:
        verdict = "met" if measured <= limit else "MISSED"
        print(f"{name:<20}{measured:>10,}{limit:>10,}  {verdict:<8}{rule}".rstrip())
    return int(any(goal.measured > goal.limit for goal in goals))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]]))
