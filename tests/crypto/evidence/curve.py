"""The curve in Python's own integers, and the library's formats."""

import sys
from pathlib import Path

from machine import Machine

sys.path.append(str(Path(__file__).parents[2] / "modules" / "crypto"))
from generate_tables import N, P, Point, add, multiply  # noqa: E402

__all__ = ["N", "P", "Point", "add", "multiply"]

CONTEXT_SIZE = 132


def words(*numbers: int) -> bytearray:
    return bytearray(b"".join(number.to_bytes(32, "little") for number in numbers))


def numbers(buffer: bytes) -> list[int]:
    return [int.from_bytes(buffer[at : at + 32], "little") for at in range(0, len(buffer) - 31, 32)]


def big_endian(*values: int) -> bytes:
    return b"".join(value.to_bytes(32, "big") for value in values)


def signature(digest: int, key: int, nonce: int) -> bytes:
    x, y = multiply(nonce)
    s = (digest + x * key) * pow(nonce, -1, N) % N
    return big_endian(x % N, min(s, N - s)) + bytes([(y & 1) ^ (s > N // 2)])


def nonce_of(machine: Machine, digest: int, key: int, extra: bytes) -> int:
    out = bytearray(32)
    machine.call("etch_secp256k1_nonce", out, big_endian(digest), big_endian(key), extra, 0)
    return int.from_bytes(out, "big")
