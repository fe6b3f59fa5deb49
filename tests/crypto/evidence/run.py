"""Runs the checks of edges.py and secrecy.py on compiled code, and prints TAP."""

import argparse
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import edges
import secrecy
from machine import Machine

# The programs that leaks.c spoils, and the finding that each must give.
PLANTED = {
    "index": "addresses",
    "branch": "blocks",
    "condition": "conditions",
    "residue": "residue",
}


def keeps_secrets(machine: Machine, key_count: int) -> None:
    # Other cores' long multiplies take a fixed time. Finding them shows that the search works.
    found = secrecy.leaks(machine, key_count)
    assert found == ({"long multiply"} if machine.cpu in ("m4", "m33") else set()), found


def wipes_past_an_interrupt(machine: Machine) -> None:
    margin = secrecy.wipe_margin(machine)
    assert margin >= secrecy.EXCEPTION_FRAME, margin


def is_caught(machine: Machine, finding: str) -> None:
    found = secrecy.leaks(machine, 2)
    assert finding in found, found


def checks(program: Path, options: argparse.Namespace) -> Iterator[tuple[str, Callable]]:
    flavour = program.parent.name
    if program.stem != "library":
        leak = program.stem.removeprefix("leak-")
        yield f"a planted {leak} leak is caught", partial(is_caught, finding=PLANTED[leak])
        return
    yield "carries at their extremes", edges.field_arithmetic
    yield "inversion", edges.inversion
    yield "exceptional additions in the comb", edges.exceptional_comb
    yield "exceptional additions in verifying", edges.exceptional_sums
    yield "the wipe covers an interrupt's frame", wipes_past_an_interrupt
    if flavour in ("m3-Os", "m4"):
        yield "Wycheproof", partial(edges.wycheproof, path=options.wycheproof)
    yield (
        f"same trace and residue for {options.keys} keys",
        partial(keeps_secrets, key_count=options.keys),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, required=True)
    parser.add_argument("--wycheproof", type=Path, required=True)
    parser.add_argument("programs", type=Path, nargs="+")
    options = parser.parse_args()
    failures = 0
    for program in options.programs:
        for name, check in checks(program, options):
            try:
                check(Machine(program))
                print(f"ok - {program.parent.name}: {name}", flush=True)
            except AssertionError:
                failures += 1
                print(f"not ok - {program.parent.name}: {name}\n{traceback.format_exc()}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
