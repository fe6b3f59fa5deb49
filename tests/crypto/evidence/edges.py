"""Inputs that chance would never produce, given straight to the compiled code."""

import hashlib
import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path

from curve import N, P, Point, add, big_endian, multiply, numbers, words
from machine import Machine

TOP = 2**256
EFAULT = -14 % 2**32
FOLD = TOP - P
EDGES = [0, 1, 2, FOLD - 1, FOLD, 2**128, 2**255, N // 2, N - 1, N, P - 1, P, P + 1, TOP - 1]
EDGES += [TOP - 2, TOP - 1000, P - 2**32, P - 2**32 - 1, P - 2**33, TOP - 2**32, TOP - 2**224]


def awkward(source: random.Random) -> int:
    """Limbs at their extremes, in each of the widths that the code uses."""
    width = source.choice([13, 15, 30, 32, 32])
    top = 1 << width
    limbs = [0, 0, 1, top // 2 - 1, top // 2, top - 2, top - 1, top - 1, source.randrange(top)]
    return sum(source.choice(limbs) << at for at in range(0, 256, width)) % TOP


def pairs(count: int) -> Iterator[tuple[int, int]]:
    source = random.Random(1)
    yield from itertools.product(EDGES, repeat=2)
    for _ in range(count):
        yield awkward(source), awkward(source)
    # These sweep what the first fold leaves over 2^256 across 2^32.
    for step in range(1, 20_000, 200):
        yield TOP - (step << 224), TOP - (step << 224)
    # A product that reduces to almost nothing is what makes the last fold carry.
    for modulus, bits in itertools.product((P, N), range(1, 140, 2)):
        a = TOP - 1 - source.getrandbits(source.choice([200, 240, 255]))
        yield a, source.getrandbits(bits) * pow(a, -1, modulus) % modulus


def operate(machine: Machine, name: str, *inputs: int) -> int:
    """In place, as the curve code mostly does."""
    first, *others = (words(value) for value in inputs)
    machine.call(f"etch_{name}", first, first, *others)
    return numbers(first)[0]


def variants(machine: Machine, operation: str) -> list[str]:
    names = f"field_{operation}", f"field_{operation}_public"
    return [names[0], *(name for name in names[1:] if f"etch_{name}" in machine.symbols)]


def field_arithmetic(machine: Machine) -> None:
    thirds = itertools.cycle([0, TOP - 1, 1, 0, P, TOP - 1, TOP - 2**32])
    for a, b in pairs(400):
        for operation, inputs, expected in (
            ("mul", (a, b), a * b),
            ("square", (b,), b * b),
            ("add", (a, b), a + b),
            ("sub", (a, b), a - b),
            ("half", (a,), a * (P + 1) // 2),
        ):
            for name in variants(machine, operation):
                assert operate(machine, name, *inputs) % P == expected % P, (name, a, b)
        for name in variants(machine, "sub_twice"):
            first, second, c = words(a), words(b), next(thirds)
            machine.call(f"etch_{name}", first, second, words(c) if c else 0)
            found = [number % P for number in numbers(first + second)]
            assert found == [(a - 2 * b - c) % P, (3 * b + c - a) % P], (name, a, b, c)
        assert operate(machine, "scalar_mul", a, b) == a * b % N, (a, b)
    source = random.Random(2)
    for name, bits in itertools.product(variants(machine, "square"), range(1, 140)):
        # For a square, the same is a root of a small number, or of its negative.
        root = pow(source.getrandbits(bits), (P + 1) // 4, P)
        for a in (root, P - root):
            assert operate(machine, name, a) % P == a * a % P, a


def inversion(machine: Machine) -> None:
    source = random.Random(3)
    for a in EDGES + [1 << bit for bit in range(0, 256, 5)] + [awkward(source) for _ in range(100)]:
        assert operate(machine, "field_invert", a) == pow(a, P - 2, P), a
        assert operate(machine, "scalar_invert", a % N) == pow(a, N - 2, N), a


class Comb:
    """The comb's shape and bias, read from the program."""

    def __init__(self, machine: Machine) -> None:
        def constant(name: str) -> int:
            return numbers(machine.core.mem_read(machine.symbols[f"etch_comb_{name}"], 32))[0]

        self.bias, first_round = constant("bias"), constant("first_round")
        self.bits = next(bits for bits in range(256, 300) if (2**bits - 1 - 2 * self.bias) % N == 0)
        self.spacing = (first_round & -first_round).bit_length()
        self.teeth = {256: 7, 260: 5}[self.bits]  # In the first block.

    def term(self, digits: int, first: int) -> int:
        places = range(first, first + self.teeth * self.spacing, self.spacing)
        return sum((2 * (digits >> at & 1) - 1) << at for at in places) * pow(2, -1, N)


def exceptional_comb(machine: Machine) -> None:
    """A blinding whose point is the first entry, or its negative, gives a refusal and zeros."""
    comb, digits = Comb(machine), 0xC0FFEE << 200 | 0xD1CE
    first = comb.term(digits >> comb.spacing - 1, 0)
    for times in (1, -1, 2):
        offset = (comb.bias - (times * first << comb.spacing - 1)) % N
        key, out = (digits - offset) % N, bytearray(b"\1" * 64)
        context = words(offset, *multiply(times * first), 1, 1)
        context += machine.call("etch_checksum", context, len(context)).to_bytes(4, "little")
        error = machine.call("etch_secp256k1_public_key", context, out, big_endian(key))
        expected = (0, big_endian(*multiply(key))) if times == 2 else (EFAULT, bytes(64))
        assert (error, out) == expected


def exceptional_sums(machine: Machine) -> None:
    """a G + b Q, where the parts cancel or coincide, at the end or on the way."""

    def combine(a: int, b: int, q: Point) -> Point | None:
        out = bytearray(100)
        machine.call("etch_combine", out, words(a % N), words(b % N), words(*q))
        x, y, z = numbers(out)
        return None if out[96] else (x * pow(z, -2, P) % P, y * pow(z, -3, P) % P)

    a, q = 0xABCDEF << 100, multiply(7)
    assert combine(0, 0, q) is None
    assert combine(a, 0, q) == multiply(a)
    assert combine(0, a, q) == multiply(7 * a)
    assert combine(-7 * a, a, q) is None
    assert combine(7 * a, a, q) == add(multiply(7 * a), multiply(7 * a))
    # With G for Q, equal digits meet at one place: first of all, in the middle, and last.
    for shift, sign in itertools.product((0, 60), (1, -1)):
        total = 3 + 3 * sign << shift
        assert combine(3 << shift, sign * 3 << shift, multiply(1)) == (
            multiply(total) if total else None
        )
    assert combine((3 << 60) + 5, -3 << 60, multiply(1)) == multiply(5)
    assert combine(3, 3 << 100, multiply(pow(2, -100, N))) == multiply(6)


def parse_der(der: bytes) -> bytes | None:
    """r and s, if this is their one strict encoding and they fit in 32 bytes."""
    split = 4 + der[3] if len(der) > 3 else 0
    values = int.from_bytes(der[4:split], "big"), int.from_bytes(der[split + 2 :], "big")
    if max(values) >= TOP:
        return None
    integers = (value.to_bytes(value.bit_length() // 8 + 1, "big") for value in values)
    body = b"".join(bytes([2, len(integer)]) + integer for integer in integers)
    return big_endian(*values) if der == bytes([0x30, len(body)]) + body else None


def wycheproof(machine: Machine, path: Path) -> None:
    """The variant that refuses high s. Cases about DER itself do not apply."""
    verdicts = []
    for group in json.loads(path.read_text())["testGroups"]:
        key = bytes.fromhex(group["publicKey"]["uncompressed"])[1:]
        for case in group["tests"]:
            if (pair := parse_der(bytes.fromhex(case["sig"]))) is None:
                assert case["result"] == "invalid", case["tcId"]
                continue
            digest = hashlib.sha256(bytes.fromhex(case["msg"])).digest()
            found, out = bytearray(pair + b"\xff"), bytearray(64)
            verdicts.append(machine.call("etch_secp256k1_find_recovery", found, digest, key) == 0)
            assert verdicts[-1] == (case["result"] == "valid"), case["tcId"]
            if verdicts[-1]:
                assert machine.call("etch_secp256k1_recover", out, found, digest) == 0
                assert out == key, case["tcId"]
    print(f"# Wycheproof: {verdicts.count(True)} valid, {verdicts.count(False)} invalid")
    assert True in verdicts and False in verdicts
