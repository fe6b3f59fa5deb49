"""Prints tables.c, deriving every constant from its definition. `make test` compares the two."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

Point = tuple[int, int]

# SEC 2, section 2.4.1.
P = 2**256 - 2**32 - 977
N = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141
G = (
    0x79BE667EF9DCBBAC55A06295CE870B07029BFCDB2DCE28D959F2815B16F81798,
    0x483ADA7726A3C4655DA4FBFC0E1108A8FD17B448A68554199C47D08FFB10D4B8,
)
WORD = 2**32
LAMBDA = min(pow(3, (N - 1) // 3 * power, N) for power in (1, 2))
PRIMES = [n for n in range(2, 312) if all(n % d for d in range(2, n))]


def add(a: Point, b: Point) -> Point:
    rise, run = (3 * a[0] ** 2, 2 * a[1]) if a == b else (b[1] - a[1], b[0] - a[0])
    slope = rise * pow(run, -1, P)
    x = (slope**2 - a[0] - b[0]) % P
    return x, (slope * (a[0] - x) - a[1]) % P


def multiply(scalar: int, point: Point = G) -> Point:
    result = point
    for bit in f"{scalar % N:b}"[1:]:
        result = add(result, result)
        if bit == "1":
            result = add(result, point)
    return result


def root_fraction(number: int, degree: int, bits: int) -> int:
    """The first bits after the point in a root of the number."""
    root = 0
    for bit in reversed(range(bits + 8)):
        if (root | 1 << bit) ** degree <= number << degree * bits:
            root |= 1 << bit
    return root % (1 << bits)


SHA256_INITIAL = [root_fraction(prime, 2, 32) for prime in PRIMES[:8]]
SHA256_ROUNDS = [root_fraction(prime, 3, 32) for prime in PRIMES]


def sha256_state(byte: int) -> list[int]:
    """SHA-256's state after one block filled with the byte."""

    def rotations(word: int, *counts: int) -> int:
        result = 0
        for count in counts:
            result ^= (word * (WORD + 1) >> count) % WORD
        return result

    w = [byte * 0x01010101] * 16
    while len(w) < 64:
        sigmas = (rotations(w[-15], 7, 18) ^ w[-15] >> 3) + (rotations(w[-2], 17, 19) ^ w[-2] >> 10)
        w.append((w[-16] + w[-7] + sigmas) % WORD)
    state = SHA256_INITIAL
    for constant, word in zip(SHA256_ROUNDS, w, strict=True):
        a, b, c, d, e, f, g, h = state
        first = h + rotations(e, 6, 11, 25) + (e & f ^ ~e & g) + constant + word
        second = rotations(a, 2, 13, 22) + (a & b ^ a & c ^ b & c)
        state = [(first + second) % WORD, a, b, c, (d + first) % WORD, e, f, g]
    return [(old + new) % WORD for old, new in zip(SHA256_INITIAL, state, strict=True)]


def keccak_rounds() -> Iterator[int]:
    """FIPS 202, algorithms 5 and 6."""
    register = 1
    for _ in range(24):
        constant = 0
        for j in range(7):
            constant |= (register & 1) << ((1 << j) - 1)
            register = register << 1 ^ (0x171 if register & 0x80 else 0)
        yield constant


def halves(lane: int) -> list[int]:
    return [sum((lane >> (2 * i + odd) & 1) << i for i in range(32)) for odd in (0, 1)]


def words(*numbers: int) -> list[int]:
    return [(number >> 32 * i) % WORD for number in numbers for i in range(8)]


def initialiser(values: Sequence[int], shape: Sequence[int], digits: int, depth: int) -> str:
    if len(shape) > 1:
        step = len(values) // shape[0]
        parts = (values[start : start + step] for start in range(0, len(values), step))
        lines = [initialiser(part, shape[1:], digits, depth + 1) for part in parts]
    else:
        items = [f"0x{value:0{digits}x}" for value in values]
        step = 64 // digits
        lines = [", ".join(items[start : start + step]) for start in range(0, len(items), step)]
        if depth > 0:
            return "{" + lines[0] + "}"
    return "{\n" + "".join(f"{' ' * (depth + 1)}{line},\n" for line in lines) + " " * depth + "}"


def array(name: str, values: Sequence[int], *outer: int, bits: int = 32) -> str:
    shape = [*outer, len(values) // math.prod(outer)]
    sizes = "".join(f"[{size}]" for size in shape)
    return f"const uint{bits}_t etch_{name}{sizes} = {initialiser(values, shape, bits // 4, 0)};\n"


def endomorphism() -> Iterator[str]:
    """Gallant, Lambert and Vanstone: a short basis (a, b) of the solutions to a + b lambda = 0."""
    image = multiply(LAMBDA)
    assert LAMBDA != 1 and image[1] == G[1]
    rows = [(N, 0), (LAMBDA, 1)]
    while rows[-2][0] ** 2 >= N:
        quotient = rows[-2][0] // rows[-1][0]
        rows.append((rows[-2][0] - quotient * rows[-1][0], rows[-2][1] - quotient * rows[-1][1]))
    a1, b1 = rows[-2]
    a2, b2 = min(rows[-3], rows[-1], key=lambda row: math.hypot(*row))
    # Rounding leaves at most half of each basis vector, so both parts fit in 128 bits.
    assert b1 > 0 > b2 and max(a1 + a2, b1 - b2) < 2**129 - 2**120
    yield array("glv_lambda", words(LAMBDA))
    yield array("glv_beta", words(image[0] * pow(G[0], -1, P) % P))
    yield array("glv_rounders", words(*(((b << 384) + N // 2) // N for b in (-b2, b1))), 2)
    yield array("glv_basis", words(b1, b2 % N), 2)


def comb(blocks: int, teeth: int, spacing: int, wide: int) -> Iterator[str]:
    half, page_size = pow(2, -1, N), 1 << teeth - 1
    table, bits = [], 0
    for block in range(blocks):
        places = range(bits, bits := bits + (teeth + (block < wide)) * spacing, spacing)
        powers = [multiply(half << place) for place in places]
        entries = [powers.pop()]
        for x, y in reversed(powers):
            entries = [add(entry, (x, sign * y % P)) for entry in entries for sign in (-1, 1)]
        # comb.c negates Y with no borrow out of its low 64 bits.
        assert all(y % 2**64 <= P % 2**64 for _, y in entries)
        for start in range(0, len(entries), page_size):
            page = entries[start : start + page_size]
            table += words(*(x for x, _ in page), *(y for _, y in page))
    assert bits >= 256
    yield array("comb_table", table, blocks + wide, 2, page_size)
    bias = ((1 << bits) - 1) * half % N
    yield array("comb_bias", words(bias))
    first_round = sum(1 << place for place in range(spacing - 1, bits, spacing))
    yield array("comb_first_round", words(first_round % 2**256))
    # The offset for the point b G is bias - scale b. The first point is lambda times the comb's
    # result from G, and each next one is lambda times the sum after a first round.
    scale = 1 << spacing - 1
    constants = -scale * LAMBDA, bias - scale * LAMBDA * (scale - bias)
    yield array("blinding_start", words(*(number % N for number in constants)), 2)
    step = bias - LAMBDA * (bias + first_round % 2**256 - first_round * half)
    yield array("blinding_step", words(step % N))


def sections() -> Iterator[str]:
    yield "/* Written by generate_tables.py. */\n/* clang-format off */\n" + '#include "tables.h"\n'
    yield array("sha256_initial", SHA256_INITIAL)
    yield array("sha256_rounds", SHA256_ROUNDS)
    yield array("hmac_zero_key", sha256_state(0x36) + sha256_state(0x5C), 2)
    yield array("blake2b_initial", [root_fraction(prime, 2, 64) for prime in PRIMES[:8]], bits=64)
    yield array("keccak_rounds", list(keccak_rounds()), bits=64)
    yield array("keccak_round_halves", [half for lane in keccak_rounds() for half in halves(lane)])
    for name, modulus in (("p", P), ("n", N)):
        yield array(f"curve_{name}", words(modulus))
        yield array(f"curve_{name}_complement", words(2**256 - modulus))
    yield array("curve_g", words(*G), 2)
    yield from endomorphism()
    header = Path(__file__).with_name("comb_shape.h").read_text()
    choices = re.findall(r"^(#if .*|#elif .*|#else)\n(?:/\*.*\n)?((?:#define .*\n)+)", header, re.M)
    windows = []
    for condition, defines in choices:
        *shape, window = (int(line.split()[-1]) for line in defines.splitlines())
        windows.append(window)
        yield condition + "\n"
        yield from comb(*shape)
    yield "#endif\n"
    for window in sorted(set(windows)):
        multiples = [words(*multiply(odd)) for odd in range(1, 1 << window - 1, 2)]
        yield f"#if G_WINDOW == {window}\n"
        yield array("odd_multiples", sum(multiples, []), len(multiples), 2) + "#endif"


if __name__ == "__main__":
    print("\n".join(sections()))
