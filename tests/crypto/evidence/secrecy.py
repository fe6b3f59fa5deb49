"""Runs what takes a private key on different secrets, and finds what tells the runs apart."""

import random
from collections.abc import Iterator

from curve import CONTEXT_SIZE, N, big_endian, multiple_of_g, rfc_6979, signature
from machine import PAINT, THUMB, Machine

# What the core pushes when an interrupt comes, with FPU registers and alignment.
EXCEPTION_FRAME = 108


def operations(machine: Machine, key: int, turn: int) -> Iterator[str]:
    """Stops after each call. The blinding, digest and hedge change with each turn."""
    source = random.Random(turn)
    context, out = bytearray(CONTEXT_SIZE), bytearray(65)
    # The digest is public, and at -Og the code notices one that is exactly zero.
    digest = 1 if turn % 3 == 1 else source.getrandbits(256)
    machine.call("etch_secp256k1_seed", context, source.randbytes(32))
    yield "seed"
    assert machine.call("etch_secp256k1_key_valid", big_endian(key)) == 1
    yield "key_valid"
    machine.call("etch_secp256k1_public_key", context, out, big_endian(key))
    assert out[:64] == big_endian(*multiple_of_g(key))
    yield "public_key"
    # Turns take both ways through the choices of a low s and of the recovery id.
    while True:
        extra = source.randbytes(32)
        nonce = rfc_6979(digest, key, extra)
        x, y = multiple_of_g(nonce)
        if ((digest + x * key) * pow(nonce, -1, N) % N > N // 2) == y % 2 == turn % 2:
            break
    inputs = big_endian(digest), big_endian(key), extra
    machine.call("etch_secp256k1_nonce", out, *inputs, 0)
    assert out[:32] == big_endian(nonce)
    yield "nonce"
    unfolded = big_endian(x, (digest + x * key) * pow(nonce, -1, N) % N) + bytes([y % 2])
    assert machine.call("etch_secp256k1_used_nonce", unfolded, *inputs) == 1
    yield "used_nonce"
    machine.call("etch_secp256k1_sign", context, out, *inputs)
    assert out == signature(digest, key, nonce)
    yield "sign"


def wipe_margin(machine: Machine) -> int:
    """How far the wipe goes past the deepest stack that held a secret. Spoils the machine."""

    def depths() -> list[int]:
        return [len(machine.residue()[0].lstrip(PAINT)) for _ in operations(machine, 1, 0)]

    wiped = depths()
    machine.core.mem_write(machine.symbols["etch_wipe_stack"] & ~1, machine.abi.return_instruction)
    machine.core.ctl_flush_tb()
    return min(whole - used for whole, used in zip(wiped, depths(), strict=True))


def is_long_multiply_or_divide(first_halfword: int) -> bool:
    """The Armv7-M manual's group "long multiply, long multiply accumulate, and divide"."""
    return first_halfword >> 7 == 0b111110111


def leaks(machine: Machine, key_count: int) -> set[str]:
    """What differs between keys, and "long multiply" if one, or a division, ran at all."""
    source = random.Random(4)
    keys = [source.randrange(1, N), 1, N - 1, N // 2, 2**255]
    keys += [source.randrange(1, N) for _ in range(key_count - len(keys))]
    found = set()
    machine.watch_blocks()
    code = {}
    for _ in operations(machine, keys[0], 0):
        code |= machine.instructions(machine.trace.blocks)
    if machine.abi is THUMB and any(map(is_long_multiply_or_divide, code.values())):
        found.add("long multiply")

    machine.watch_the_rest(code)
    first = {}
    for turn, key in enumerate(keys[:key_count]):
        for name in operations(machine, key, turn):
            assert machine.trace.blocks and machine.trace.addresses, "nothing was traced"
            seen = {**vars(machine.trace), "residue": machine.residue()}
            found |= {
                aspect for aspect in seen if seen[aspect] != first.setdefault(name, seen)[aspect]
            }
    return found
