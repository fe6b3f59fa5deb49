"""What CMake asks about TF-M's signing keys."""

import argparse
import hmac
from hashlib import sha256
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from keys import as_mcuboot_hashes_it, public_key, read_key, read_samples


def otp_values(secure_pem: bytes, non_secure_pem: bytes) -> dict[str, bytes]:
    """The secrets come from the secure image's private key, so that every build has the same."""
    secret = serialization.load_pem_private_key(secure_pem, None).private_bytes(
        serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return {
        "SECURE_KEY_HASH": sha256(as_mcuboot_hashes_it(public_key(secure_pem))).digest(),
        "NON_SECURE_KEY_HASH": sha256(as_mcuboot_hashes_it(public_key(non_secure_pem))).digest(),
        "UNIQUE_KEY": hmac.digest(secret, b"Etch TF-M hardware unique key", "sha256"),
        "ATTESTATION_KEY": hmac.digest(secret, b"Etch TF-M attestation key", "sha256"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    otp = commands.add_parser("otp", help="print the header that tfm_stm32/otp.c includes")
    otp.add_argument("keys", type=Path, nargs=2)
    sample = commands.add_parser("is-sample", help="print 1 if the key is a sample, or 0")
    sample.add_argument("key", type=Path)
    sample.add_argument("modules", type=Path, nargs="+")
    arguments = parser.parse_args()

    if arguments.command == "otp":
        for name, value in otp_values(*(path.read_bytes() for path in arguments.keys)).items():
            print(f"#define {name} {{{', '.join(map(hex, value))}}}")
    else:
        print(int(any(map(read_key(arguments.key).equals, read_samples(arguments.modules)))))


if __name__ == "__main__":
    main()
