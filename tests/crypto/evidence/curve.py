"""The curve in Python's own integers, and the library's formats."""

import hmac
import sys
from functools import cache, reduce
from pathlib import Path

sys.path.append(str(Path(__file__).parents[3] / "modules" / "crypto"))
from generate_tables import N, P, Point, add, multiply  # noqa: E402

__all__ = ["N", "P", "Point", "add", "multiply"]

CONTEXT_SIZE = 164


def words(*numbers: int) -> bytearray:
    return bytearray(b"".join(number.to_bytes(32, "little") for number in numbers))


def numbers(buffer: bytes) -> list[int]:
    return [int.from_bytes(buffer[at : at + 32], "little") for at in range(0, len(buffer) - 31, 32)]


def big_endian(*values: int) -> bytes:
    return b"".join(value.to_bytes(32, "big") for value in values)


@cache
def term(digit: int, place: int) -> Point:
    if digit > 1:
        return add(term(digit - 1, place), term(1, place))
    return multiply(16, term(1, place - 1)) if place else multiply(1)


@cache
def multiple_of_g(scalar: int) -> Point:
    """As multiply, and several times faster."""
    digits = ((scalar >> 4 * place & 15, place) for place in range(64))
    return reduce(add, (term(digit, place) for digit, place in digits if digit))


def signature(digest: int, key: int, nonce: int) -> bytes:
    x, y = multiple_of_g(nonce)
    s = (digest + x * key) * pow(nonce, -1, N) % N
    return big_endian(x % N, min(s, N - s)) + bytes([(y & 1) ^ (s > N // 2)])


def rfc_6979(digest: int, key: int, extra: bytes) -> int:
    k, v = bytes(32), b"\1" * 32
    for separator in (b"\0", b"\1"):
        k = hmac.digest(k, v + separator + big_endian(key, digest % N) + extra, "sha256")
        v = hmac.digest(k, v, "sha256")
    return int.from_bytes(hmac.digest(k, v, "sha256"), "big")
