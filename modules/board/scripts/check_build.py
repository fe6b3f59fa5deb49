"""Fails if a linked image breaks a rule of rules.py. The build runs this after each link."""

import argparse
import sys
from pathlib import Path
from string import Template

from image import Image
from read_build import read_configured, read_linked
from rules import faults


def key_files(image: Image, folders: list[Path]) -> list[Path]:
    options = ["MCUBOOT_SIGNATURE_KEY_FILE", "BOOT_SIGNATURE_KEY_FILE"]
    if image.has("TFM_BL2"):
        options = ["TFM_KEY_FILE_S"]
        if image.number("TFM_MCUBOOT_IMAGE_NUMBER") > 1:
            options.append("TFM_KEY_FILE_NS")
    variables = {f"CONFIG_{name}": value for name, value in image.config.items()}
    variables["APPLICATION_CONFIG_DIR"] = str(folders[0])
    files = []
    for option in filter(image.config.get, options):
        name = Template(image.config[option]).safe_substitute(variables)
        path = next((folder / name for folder in folders if (folder / name).is_file()), None)
        if path is None:
            sys.exit(f"error: Etch cannot find {name}, which CONFIG_{option} names.")
        files.append(path)
    return files


def add_keys(image: Image, folders: list[Path], modules: list[Path]) -> None:
    # Only a build that signs images can count on having the cryptography package.
    from keys import read_key, read_samples

    image.sample_keys = read_samples(modules)
    for part in filter(None, (image, image.mcuboot)):
        if not part.has("BOOT_SIGNATURE_TYPE_NONE"):
            part.signing_keys = [read_key(path) for path in key_files(part, folders + modules)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--zephyr", type=Path, required=True)
    parser.add_argument("--mcuboot", type=Path, help="MCUboot's build folder")
    parser.add_argument("--key-folders", type=Path, nargs="+", default=[Path()])
    parser.add_argument("--modules", type=Path, nargs="*", default=[], help="MCUboot and TF-M")
    arguments = parser.parse_args()

    # The devicetree is pickled from these classes.
    sys.path.append(str(arguments.zephyr / "scripts/dts/python-devicetree/src"))
    image = read_linked(arguments.build)
    if arguments.mcuboot and (arguments.mcuboot / "zephyr/.config").exists():
        image.mcuboot = read_configured(arguments.mcuboot)
    if image.has("TFM_BL2") or image.has("BOOTLOADER_MCUBOOT", "ETCH_PRODUCTION"):
        add_keys(image, arguments.key_folders, arguments.modules)
    if found := faults(image):
        sys.exit("\n".join(f"error: Etch: {fault}" for fault in found))


if __name__ == "__main__":
    main()
