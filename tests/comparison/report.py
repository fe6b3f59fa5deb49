"""report.py TWISTER_OUT FOLDER: prints the comparison's tables, and saves them with a chart."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean, pstdev
from typing import NamedTuple

from chart import Series, line_chart, side_by_side
from results import Measurement, ResultsError, Run, read

Row = list[str | float]

ORDER = ("software", "psa", "tfm", "psa-tfm", "stm32-pka", "stm32-hash", "se05x", "tinycrypt")

# What an emulator cannot measure. docs/backends/comparison.md gives the sources.
PKA_V2_SIGNATURE_MS = 29.1
I2C_BYTE_MS = 9 / 400

# The most instructions for a transaction with the smallest payload.
TARGETS = {"tfm": 400_000, "psa": 5_500_000}

# Patterns of linked objects.
ETCH = r"libetch_(crypto|eth|signer)\.a|partition_etch"
MBED_TLS = r"libmbed"
ONLY_FOR_MODELS = r"libmbed.*\((ecp|bignum|psa_crypto_ecp)"
HASH_CODE = {
    "software": r"libetch_hash\.a|libetch_crypto\.a\(sha256",
    "psa": r"libetch_hash\.a|libmbed.*\((sha256|psa_crypto_hash)",
    "stm32-hash": r"libetch_hash\.a",
    "tinycrypt": r"libetch_hash\.a",
    "keccak-256": r"libetch_crypto\.a\(keccak",
    "blake2b-256": r"libetch_crypto\.a\(blake2b",
}
HASH_CODE["psa-tfm"] = HASH_CODE["psa"]


class Subject(NamedTuple):
    name: str
    label: str
    run: Run

    def all(self, operation: str) -> list[Measurement]:
        wanted = (self.name, operation)
        return [m for m in self.run.measurements if (m.subject, m.operation) == wanted]

    def curve(self, operation: str) -> list[tuple[float, float]]:
        return [(m.size, mean(m.samples)) for m in self.all(operation)]


def subjects(runs: list[Run], operation: str) -> list[Subject]:
    """Each backend or provider once for each board, though several builds may hold it."""
    found: dict[tuple[str, str], Subject] = {}
    for run in runs:
        for name in dict.fromkeys(m.subject for m in run.measurements if m.operation == operation):
            board = "" if run.unit == "instructions" else run.platform.split("/")[0]
            found.setdefault((board, name), Subject(name, f"{name} {board}".strip(), run))
    rank = {name: index for index, name in enumerate(ORDER)}
    return sorted(found.values(), key=lambda subject: rank.get(subject.name, len(rank)))


def table(title: str, head: list[str], rows: Iterable[Row]) -> str:
    def line(cells: Iterable[str | float]) -> str:
        words = (c if isinstance(c, str) else f"{c:,.0f}" for c in cells)
        return f"| {' | '.join(words)} |"

    rule = "|---|" + "--:|" * (len(head) - 1)
    return "\n".join([f"### {title}\n", line(head), rule, *map(line, rows)]) + "\n"


def modelled_wait(measurement: Measurement) -> str:
    if measurement.bus == 0:
        return ""
    if measurement.subject == "stm32-pka":
        return f"{PKA_V2_SIGNATURE_MS:.0f} ms"
    return f"{measurement.bus * I2C_BYTE_MS:.1f} ms + chip"


def operation_rows(backends: list[Subject]) -> Iterator[Row]:
    for backend in backends:
        for operation in ("keygen", "provision", "sign", "verify", "transaction"):
            for m in backend.all(operation)[:1]:
                spread = pstdev(m.samples) if len(m.samples) > 1 else ""
                figures = [min(m.samples), mean(m.samples), max(m.samples)]
                extras = (spread, m.stack or "", m.bus or "", modelled_wait(m))
                yield [f"{backend.label}: {operation}", len(m.samples), *figures, *extras]


def total(sizes: Counter[str], pattern: str, without: str = "$^") -> int:
    return sum(
        size
        for owner, size in sizes.items()
        if re.search(pattern, owner) and not re.search(without, owner)
    )


def footprint(backend: Subject) -> Row:
    flash, ram = backend.run.flash, backend.run.ram
    without = ONLY_FOR_MODELS if total(flash, "libetch_models") else "$^"
    libraries = [total(flash, MBED_TLS, without), total(ram, MBED_TLS, without)]
    return [backend.label, total(flash, ETCH), total(ram, ETCH), *libraries]


def target_rows(backends: list[Subject]) -> Iterator[Row]:
    for backend in backends:
        if backend.name in TARGETS:
            measured, limit = backend.curve("transaction")[0][1], TARGETS[backend.name]
            yield [backend.label, measured, limit, "met" if measured <= limit else "missed"]


def tables(backends: list[Subject], hashes: list[Subject], unit: str) -> Iterator[str]:
    head = ["Runs", "Min", "Mean", "Max", "Deviation", "Stack", "Bus bytes", "Modelled wait"]
    yield table(f"Operations, in {unit}", ["Operation", *head], operation_rows(backends))

    def means(title: str, subject: Subject, operation: str) -> Row:
        return [title, *(figure for _, figure in subject.curve(operation))]

    def hash_row(provider: Subject) -> Row:
        smallest = provider.all("hash")[0]
        flash = total(provider.run.flash, HASH_CODE[provider.name])
        return [*means(provider.label, provider, "hash"), smallest.bus or "", smallest.stack, flash]

    sizes = [f"{size:,.0f} B" for size, _ in backends[0].curve("transaction")]
    phases = {"rlp": "RLP", "keccak": "Keccak", "final-rlp": "Final RLP"}
    yield table(
        f"Transactions by payload, in {unit}",
        ["", *sizes],
        [
            *(means(name, backends[0], phase) for phase, name in phases.items()),
            *(means(f"Whole, {b.label}", b, "transaction") for b in backends),
        ],
    )
    yield table(
        f"Hash providers, in {unit}",
        ["Provider", *sizes, f"Bus bytes for {sizes[0]}", "Stack", "Flash"],
        map(hash_row, hashes),
    )
    head = ["Backend", "Etch flash", "Etch RAM", "Mbed TLS flash", "Mbed TLS RAM"]
    yield table("Footprint, in bytes", head, map(footprint, backends))
    if unit == "instructions" and (rows := list(target_rows(backends))):
        yield table("Targets for a transaction", ["Backend", "Measured", "At most", ""], rows)


def chart(title: str, unit: str, among: list[Subject], operation: str) -> str:
    series: Series = {subject.label: subject.curve(operation) for subject in among}
    return line_chart(title, "Payload, bytes", f"CPU {unit}", series)


def main(twister_out: Path, folder: Path) -> None:
    runs = list(read(twister_out))
    if not runs:
        raise ResultsError(f"{twister_out} holds no comparison that ran: give --enable-slow")
    sections: list[str] = []
    charts: list[str] = []
    for unit in sorted({run.unit for run in runs}):
        alike = [run for run in runs if run.unit == unit]
        backends, hashes = subjects(alike, "transaction"), subjects(alike, "hash")
        sections += tables(backends, hashes, unit)
        charts.append(chart("A whole transaction", unit, backends, "transaction"))
        charts.append(chart("One hash", unit, hashes, "hash"))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "comparison.md").write_text("\n".join(sections))
    (folder / "comparison.svg").write_text(side_by_side(charts))
    print("\n".join(sections))
    print(f"Saved as {folder / 'comparison.md'}, with the chart in {folder / 'comparison.svg'}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]))
    except ResultsError as error:
        sys.exit(str(error))
