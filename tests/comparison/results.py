"""Reads what Twister left of each comparison: its console and its linker maps."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

MEASURED = re.compile(
    r"measured subject=(\S+) operation=(\S+) size=(\d+) stack=(\d+) samples=([\d,]+) bus=(\d+)"
)
SECTION = re.compile(r"^ (\.\S+|COMMON)\s+0x[0-9a-f]+\s+0x([0-9a-f]+) (\S+\.a\(\S+\))$", re.M)


class Measurement(NamedTuple):
    subject: str
    operation: str
    size: int
    stack: int
    samples: list[int]
    bus: int


class Run(NamedTuple):
    platform: str
    unit: str
    measurements: list[Measurement]
    flash: Counter[str]
    ram: Counter[str]


class ResultsError(Exception):
    pass


def sizes(maps: list[Path]) -> tuple[Counter[str], Counter[str]]:
    """The flash and the RAM that each library's objects take in the linked images."""
    flash: Counter[str] = Counter()
    ram: Counter[str] = Counter()
    for path in maps:
        _, _, kept = path.read_text().partition("Linker script and memory map")
        for section, size, owner in SECTION.findall(kept):
            if section.startswith((".text", ".rodata", ".data")):
                flash[owner] += int(size, 16)
            if section.startswith((".data", ".bss", ".noinit", "COMMON")):
                ram[owner] += int(size, 16)
    return flash, ram


def read_run(folder: Path, platform: str) -> Run:
    logs = [folder / name for name in ("device.log", "handler.log")]
    console = "".join(log.read_text(errors="replace") for log in logs if log.exists())
    unit = re.search(r"comparison unit=(\w+)", console)
    if unit is None or "comparison done" not in console:
        raise ResultsError(f"{folder} holds no finished run")
    measurements = [
        Measurement(name, operation, int(size), int(stack), [*map(int, all.split(","))], int(bus))
        for name, operation, size, stack, all, bus in MEASURED.findall(console)
    ]
    maps = [*folder.glob("zephyr/zephyr.map"), *folder.glob("tfm/bin/tfm_s.map")]
    return Run(platform, unit[1], measurements, *sizes(maps))


def read(twister_out: Path) -> Iterator[Run]:
    summary = twister_out / "twister.json"
    if not summary.exists():
        raise ResultsError(
            f"{summary} is missing: run Twister first, as docs/backends/comparison.md says"
        )
    for suite in json.loads(summary.read_text())["testsuites"]:
        scenario = Path(suite["name"]).name
        if not scenario.startswith("etch.comparison."):
            continue
        if suite["status"] in ("failed", "error"):
            raise ResultsError(f"{scenario} failed on {suite['platform']}: {suite.get('reason')}")
        if suite["status"] == "passed":
            board = twister_out / suite["platform"].replace("/", "_")
            folder = next(board.rglob(scenario), board / scenario)
            yield read_run(folder, suite["platform"])
