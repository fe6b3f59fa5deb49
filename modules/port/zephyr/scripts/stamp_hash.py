"""Writes the hash of a linked image into it, so that the device need not work it out as it boots.

The hash is SHA-256 over the sections that the ELF file loads, in its order, with PLACEHOLDER where
the hash then goes. It is also written beside the image, as text, in a .sha256 file.
"""

import hashlib
import sys
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

PLACEHOLDER = b"Etch stamps the image hash here."  # As in firmware.c.


def hash_sections(elf: Path) -> bytes:
    digest = hashlib.sha256()
    with elf.open("rb") as file:
        for section in ELFFile(file).iter_sections():
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_type"] != "SHT_NOBITS":
                digest.update(section.data())
    return digest.digest()


def stamp_hex(path: Path, digest: bytes) -> None:
    # Only a build that writes Intel HEX can count on having this package.
    from intelhex import IntelHex

    image = IntelHex(str(path))
    for start, end in image.segments():
        if (offset := image.gets(start, end - start).find(PLACEHOLDER)) >= 0:
            image.puts(start + offset, digest)
    image.write_hex_file(str(path))


def main() -> None:
    elf = Path(sys.argv[1])
    digest = hash_sections(elf)
    for path in filter(Path.exists, (elf, elf.with_suffix(".bin"))):
        path.write_bytes(path.read_bytes().replace(PLACEHOLDER, digest))
    if elf.with_suffix(".hex").exists():
        stamp_hex(elf.with_suffix(".hex"), digest)
    elf.with_suffix(".sha256").write_text(f"{digest.hex()}\n")


if __name__ == "__main__":
    main()
