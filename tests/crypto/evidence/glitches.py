"""Skips single instructions and flips single bits in a compiled signer, and prints TAP."""

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import unicorn
from curve import N, P, big_endian, multiple_of_g, rfc_6979, signature
from faults import Core, Runner, Sources, State, Walker
from machine import STACK

# In the order of scenes.c.
COMMIT, PKA_DIGEST = 0, 1
FORBIDDEN = ["another chain", "another contract", "another selector", "a value", "a high fee"]
FORBIDDEN += ["a spent budget", "a message", "typed data", "a delegate", "a stranger's policy"]
OVER_BUDGET, STRANGERS_POLICY = 7, 11

KERNELS = r"\.S\.o |crypto/(inverse|keccak)\.c| etch_words_multiply_add"
KERNEL_GAP = 64
FLIPS_ON_THE_WAY = 1000

RIGHT, REFUSED, CRASH = "right", "refused", "crash or hang"
OTHER, WRONG, WEAK = "valid with another nonce", "wrong signature", "weak nonce"
LASTING, LET_THROUGH = "next signature wrong", "let through"

# Places in the RAM of a version 1 PKA, from ST's headers.
PKA_NONCE, PKA_DIGEST_AT, PKA_KEY, PKA_P, PKA_N = 0x508, 0xDE8, 0xE3C, 0x460, 0xE94
PKA_G, PKA_RESULT, PKA_OUTPUTS = (0x55C, 0x5B0), 0xEE8, (0x700, 0x754, 0x103C, 0x1090)


class Secrets(NamedTuple):
    key: int
    tx_nonce: int


# The entropy is the same for all, so that it hides no fault. Each twin differs in one thing.
ENTROPY = random.Random(0).randbytes(32)
USUAL = Secrets(random.Random(1).randrange(1, N), 1000)
TWINS = USUAL._replace(key=random.Random(2).randrange(1, N)), USUAL._replace(tx_nonce=1008)


def play_pka(core: unicorn.Uc, _address: int, _size: int, base: int) -> None:
    def number(place: int) -> int:
        return int.from_bytes(core.mem_read(base + place, 32), "little")

    nonce = number(PKA_NONCE) % N
    curve = number(PKA_P), number(PKA_N), *map(number, PKA_G)
    works = nonce != 0 and curve == (P, N, *multiple_of_g(1))
    core.mem_write(base + PKA_RESULT, bytes([not works, 0, 0, 0]))
    if works:
        x, y = multiple_of_g(nonce)
        s = (number(PKA_DIGEST_AT) + x * number(PKA_KEY)) * pow(nonce, -1, N) % N
        for place, value in zip(PKA_OUTPUTS, (x % N, s, x, y), strict=True):
            core.mem_write(base + place, value.to_bytes(32, "little"))


def pieces(*values: int) -> list[bytes]:
    """Every run of four bytes in each number, and in its negative."""
    numbers = [big_endian(number) for value in values for number in (value, -value % N)]
    return [number[at : at + 4] for number in numbers for at in range(29)]


class Signed(NamedTuple):
    """What the caller's buffer holds, whatever the call returned, and what it was asked for."""

    output: bytes
    digest: int
    key: int

    @property
    def r(self) -> int:
        return int.from_bytes(self.output[:32], "big") % N

    @property
    def s(self) -> int:
        return int.from_bytes(self.output[32:64], "big") % N

    @property
    def nonce(self) -> int:
        """The one that an attacker's equations would hold for, be the signature valid or not."""
        return (self.digest + self.r * self.key) * pow(self.s, -1, N) % N if self.s else 0

    def verdict(self) -> str:
        if not any(self.output):
            return REFUSED
        if not self.nonce:
            return WRONG
        x, y = multiple_of_g(self.nonce)
        if (x, y & 1) != (self.r, self.output[64]):
            return WRONG
        expected = rfc_6979(self.digest, self.key, ENTROPY)
        return RIGHT if self.nonce in (expected, N - expected) else OTHER

    def is_weak(self, twins: list["Signed"]) -> bool:
        """It shows a secret, or its nonce has a part that repeats, or that a twin's has too."""
        secrets = pieces(self.key, rfc_6979(self.digest, self.key, ENTROPY))
        own = pieces(self.nonce) if self.nonce else []
        others = pieces(*(twin.nonce for twin in twins if twin.nonce))
        return bool(
            set(pieces(self.r, self.s)) & set(secrets)
            or len(set(own)) < len(own)
            or set(own) & set(others + pieces(self.key, self.digest))
            or any(self.r and self.s and self.r == t.r and self.s != t.s for t in twins)
        )


class Campaign:
    def __init__(self, program: Path, share: float, seed: int, disabled="", only="") -> None:
        """The function `disabled` just returns 1. Skips are kept to the function `only`."""
        self.only = only
        self.share, self.seed, self.sources = share, seed, Sources(program)
        self.walker, self.runner = Walker(program), Runner(program)
        self.examples: dict[str, Counter] = {}
        for machine in (self.walker, self.runner):
            at = machine.symbols["scene_pka_works"] & ~1
            base = machine.symbols["scene_pka_memory"]
            machine.core.hook_add(unicorn.UC_HOOK_CODE, play_pka, base, at, at)
            if disabled:
                machine.core.mem_write(machine.symbols[disabled] & ~1, b"\x01\x20\x70\x47")
        self.blank = self.runner.save()

    def read(self, name: str, machine: Core | None = None) -> bytes:
        machine = machine or self.runner
        return bytes(machine.core.mem_read(machine.symbols[name], machine.sizes[name]))

    def stage(self, request: int, secrets: Secrets = USUAL, restart: bool = False) -> State:
        runner = self.runner
        runner.restore(self.blank)
        assert runner.call("scene_provision", big_endian(secrets.key)) == 0
        runner.core.mem_write(runner.symbols["scene_entropy"], ENTROPY)
        if restart:
            runner.call("scene_restart")
        elif request == PKA_DIGEST:
            assert runner.call("scene_request", request) == 0
        runner.call("scene_prepare", request, secrets.tx_nonce)
        return runner.about_to_call("scene_request", request)

    def signed(self, start: State, key: int) -> Signed:
        at = self.runner.symbols["scene_digest"] - STACK
        return Signed(self.read("scene_signature"), int.from_bytes(start.ram[at : at + 32]), key)

    def faults(self, start: State, whole: str, gap: int, end=0, wanted=None) -> Iterator:
        """Numbered skips. An instruction's first turn is likelier to be in the share."""
        source, seen = random.Random(self.seed), set()
        last = max(wanted) if wanted else float("inf")
        is_kernel = cache(lambda pc: bool(re.search(whole, self.sources[pc])))
        steps = self.walker.walk(start, is_kernel, min(gap / self.share, 16_000), self.seed)
        for number, (pc, in_kernel) in enumerate(steps):
            chance = 1 if in_kernel else self.share if pc in seen else self.share**0.5
            seen.add(pc)
            if number > last or pc == end:
                return
            if self.only:
                chance = self.sources[pc].endswith(self.only)
            chosen = source.random() < chance and (wanted is None or number in wanted)
            if chosen and "/tests/" not in self.sources[pc]:
                for turn, state in enumerate(self.walker.skips()):
                    yield (number, turn), pc, in_kernel, state

    def note(self, tally: Counter, outcome: str, where: str) -> None:
        tally[outcome] += 1
        self.examples.setdefault(outcome, Counter())[where] += 1

    def next_is_wrong(self, request: int) -> bool:
        runner = self.runner
        if not runner.finish(runner.about_to_call("scene_prepare", request)):
            return False
        start = runner.about_to_call("scene_request", request)
        return runner.finish(start) and self.signed(start, USUAL.key).verdict() == WRONG

    def skip_signing(self, request: int, restart: bool = False) -> tuple[Counter, Counter]:
        """Outcomes outside the kernels, and inside them."""
        start = self.stage(request, restart=restart)
        assert self.runner.finish(start)
        right, kept = self.signed(start, USUAL.key), self.read("scene_software")
        expected = signature(right.digest, right.key, rfc_6979(right.digest, right.key, ENTROPY))
        assert right.verdict() == RIGHT and right.output[:32] == expected[:32]

        scope = KERNELS, KERNEL_GAP, 0
        if restart:
            # All that is new is the loading, and the seeding round the comb.
            loaded = self.runner.symbols["etch_policy_check"] & ~1
            scope = KERNELS + r"|crypto/(comb|point)\.c", 8 * KERNEL_GAP, loaded
        tallies, doubtful = (Counter(), Counter()), {}
        for name, pc, in_kernel, state in self.faults(start, *scope):
            if not self.runner.finish(state):
                tallies[in_kernel][CRASH] += 1
                continue
            signed = self.signed(start, USUAL.key)
            outcome = RIGHT if signed == right else signed.verdict()
            if outcome in (OTHER, WRONG):
                doubtful[name] = pc, in_kernel, signed, []
            else:
                tallies[in_kernel][outcome] += 1
            changed = outcome != REFUSED and self.read("scene_software") != kept
            if changed and self.next_is_wrong(request):
                self.note(tallies[in_kernel], LASTING, self.place(pc))

        for twin in TWINS if doubtful else ():
            start = self.stage(request, twin, restart)
            for name, pc, _, state in self.faults(start, *scope, {n for n, _ in doubtful}):
                if name in doubtful:
                    assert pc == doubtful[name][0], "the twin took another path"
                    if self.runner.finish(state):
                        doubtful[name][3].append(self.signed(start, twin.key))
        for pc, in_kernel, signed, twins in doubtful.values():
            outcome = WEAK if signed.is_weak(twins) else signed.verdict()
            self.note(tallies[in_kernel], outcome, self.place(pc))
        return tallies

    def place(self, pc: int) -> str:
        return f"{self.sources[pc].rpartition('/')[2].replace('.o ', ' ')} {pc:#x}"

    def bits_of(self, name: str) -> list[int]:
        first = 8 * self.runner.symbols[name]
        return list(range(first, first + 8 * self.runner.sizes[name]))

    def flip_signing(self, request: int, name: str) -> Counter:
        """Every bit before the request, and seeded bits at seeded moments during it."""
        start, source, tally = self.stage(request), random.Random(self.seed), Counter()
        bits = self.bits_of(name)

        def states() -> Iterator[State]:
            yield from (start.flipped(bit) for bit in bits if source.random() < self.share)
            gap = (220_000 if request == COMMIT else 90_000) / FLIPS_ON_THE_WAY / self.share
            for _ in self.walker.walk(start, lambda _: True, gap, self.seed):
                yield self.walker.save().flipped(source.choice(bits))

        for state in states():
            if not self.runner.finish(state):
                tally[CRASH] += 1
                continue
            tally[self.signed(start, USUAL.key).verdict()] += 1
            tally[LASTING] += self.next_is_wrong(request)
        return +tally

    def judge_forbidden(self, request: int, state: State) -> str:
        runner = self.runner
        if not runner.finish(state):
            return CRASH
        if request != STRANGERS_POLICY:
            return LET_THROUGH if any(self.read("scene_signature")) else REFUSED
        if not runner.finish(runner.about_to_call("scene_policy_version")):
            return CRASH
        return LET_THROUGH if runner.save().registers[0] == 2 else REFUSED

    def skip_forbidden(self, request: int) -> Counter:
        start, tally = self.stage(request), Counter()
        assert self.judge_forbidden(request, start) == REFUSED
        whole = r"modules/crypto/(?!checksum)"
        for _, pc, _, state in self.faults(start, whole, 32 * KERNEL_GAP):
            self.note(tally, self.judge_forbidden(request, state), self.place(pc))
        return tally

    def flip_guard(self) -> tuple[Counter, Counter]:
        """Each bit before each request, and then with the budget spent."""
        starts = {request: self.stage(request) for request in range(2, STRANGERS_POLICY)}
        source, tallies = random.Random(self.seed), (Counter(), Counter())
        for bit in (bit for bit in self.bits_of("scene_guard") if source.random() < self.share):
            for request, start in starts.items():
                outcome = self.judge_forbidden(request, start.flipped(bit))
                tallies[request == OVER_BUDGET][outcome] += 1
                # The guard saw it, and read the vault again: it would for any request.
                if self.runner.core.mem_read(bit // 8, 1)[0] == start.ram[bit // 8 - STACK]:
                    break
        return tallies


def results(campaign: Campaign) -> Iterator[tuple[str, Counter, set[str]]]:
    """Each part's name and outcomes, and those of them that must not occur."""
    for name, request, restart in (
        ("software", COMMIT, False),
        ("software after a restart", COMMIT, True),
        ("PKA", PKA_DIGEST, False),
    ):
        outside, inside = campaign.skip_signing(request, restart)
        yield f"{name}, skips", outside, {WEAK, LASTING}
        yield f"{name}, skips in kernels", inside, {WEAK, LASTING}
    for name, request in (("software", COMMIT), ("PKA", PKA_DIGEST)):
        tally = campaign.flip_signing(request, f"scene_{name.lower()}")
        yield f"{name}, flips in the key and context", tally, {OTHER, WRONG, LASTING}
    for request, name in enumerate(FORBIDDEN, 2):
        # The budget is one sum in RAM, and is checked once.
        barred = set() if request == OVER_BUDGET else {LET_THROUGH}
        yield f"{name}, skips", campaign.skip_forbidden(request), barred
    others, budget = campaign.flip_guard()
    yield "forbidden requests, flips in the guard", others, {LET_THROUGH}
    yield "a spent budget, flips in the guard", budget, set()


def planted(program: Path) -> Iterator[tuple[str, bool]]:
    campaign = Campaign(program, 0.01, 1, "etch_words_equal", only="etch_words_store")
    tallies = campaign.skip_signing(PKA_DIGEST)
    yield "with no check of s, skips weaken the PKA's nonce", WEAK in tallies[0]
    tally = Campaign(program, 0.01, 1, "etch_checksum").flip_signing(COMMIT, "scene_software")
    yield "with no checksum, flips give wrong signatures", WRONG in tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("program", type=Path)
    options = parser.parse_args()
    campaign, failed = Campaign(options.program, options.share, options.seed), False

    def report(passed: bool, line: str) -> None:
        nonlocal failed
        failed |= not passed
        print(f"{'ok' if passed else 'not ok'} - {line}", flush=True)

    for name, tally, barred in results(campaign):
        outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in tally.most_common())
        report(
            bool(tally) and not barred & set(tally), f"{name}: {tally.total():,} faults: {outcomes}"
        )
        for outcome in {WEAK, LASTING, LET_THROUGH, WRONG} & set(campaign.examples):
            places = list(campaign.examples[outcome].elements())
            if outcome not in barred:
                files = Counter(place.split()[0] for place in places)
                places = [f"{count} in {file}" for file, count in files.most_common()]
            print(f"# {outcome}: {'; '.join(places)}")
        campaign.examples.clear()
    for name, caught in () if failed else planted(options.program):
        report(caught, name)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
