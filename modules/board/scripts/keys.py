"""Reads signing keys, so that they compare by value and not by path or encoding."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.types import PublicKeyTypes
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from image import Key


def public_key(pem: bytes) -> PublicKeyTypes:
    if b"PUBLIC KEY-----" in pem:
        return serialization.load_pem_public_key(pem)
    return serialization.load_pem_private_key(pem, None).public_key()


def as_mcuboot_hashes_it(key: PublicKeyTypes) -> bytes:
    is_rsa = isinstance(key, rsa.RSAPublicKey)
    form = PublicFormat.PKCS1 if is_rsa else PublicFormat.SubjectPublicKeyInfo
    return key.public_bytes(Encoding.DER, form)


def bare(key: PublicKeyTypes) -> bytes:
    if isinstance(key, rsa.RSAPublicKey):
        return key.public_numbers().n.to_bytes((key.key_size + 7) // 8, "big")
    if isinstance(key, ec.EllipticCurvePublicKey):
        return key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)[1:]
    return key.public_bytes(Encoding.Raw, PublicFormat.Raw)


def read_key(path: Path) -> Key:
    pem = path.read_bytes()
    # No sample has a password, and the build does not know this one.
    if b"ENCRYPTED" in pem:
        return Key(path.name, frozenset())
    key = public_key(pem)
    return Key(path.name, frozenset([bare(key), sha256(as_mcuboot_hashes_it(key)).digest()]))


def read_samples(modules: Iterable[Path]) -> list[Key]:
    """The keys that MCUboot and TF-M publish, each once."""
    patterns = ("*.pem", "bl2/ext/mcuboot/*.pem")
    paths = sorted(path for module in modules for glob in patterns for path in module.glob(glob))
    return list({key.traces: key for key in map(read_key, paths)}.values())
