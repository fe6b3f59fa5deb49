"""Reads a Zephyr build folder: its final .config, devicetree, runners and binaries."""

import pickle
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection
from image import INTERNAL, Device, Image, Region

# Zephyr gives no erase-block-size where sectors differ, and then max-erase-time is the largest's.
LARGEST_STM32_SECTOR = 128 << 10

# These drivers take their page size from an option, whatever the chip can erase.
PAGE_SIZE_OPTIONS = {
    "jedec,spi-nor": "SPI_NOR_FLASH_LAYOUT_PAGE_SIZE",
    "nordic,qspi-nor": "NORDIC_QSPI_NOR_FLASH_LAYOUT_PAGE_SIZE",
}


def read_cmake_options(cache: str) -> set[str]:
    pattern = r"^(\w+):\w+=(?:1|on|y|yes|true)$"
    return set(re.findall(pattern, cache, re.MULTILINE | re.IGNORECASE))


def read_config(text: str) -> dict[str, str]:
    return dict(re.findall(r'^CONFIG_(\w+)="?(.*?)"?$', text, re.MULTILINE))


def name_of(node: Any) -> str:
    """A partition may have several labels, of which Etch's and MCUboot's end in _partition."""
    return str(min([*node.labels, node.path], key=lambda name: not name.endswith("_partition")))


def partitions(tree: Any) -> Iterator[Region]:
    for table in tree.compat2okay.get("fixed-partitions", []):
        flash = INTERNAL if table.parent is tree.chosen_node("zephyr,flash") else table.parent.path
        for node in table.children.values():
            yield Region(name_of(node), flash, *node.props["reg"].val)


def external_page_sizes(tree: Any, image: Image) -> Iterator[tuple[str, int]]:
    for compatible, option in PAGE_SIZE_OPTIONS.items():
        if image.has(option):
            nodes = tree.compat2okay.get(compatible, [])
            yield from ((node.path, image.number(option)) for node in nodes)


def symbols(elf: ELFFile) -> SymbolTableSection:
    table = elf.get_section_by_name(".symtab")
    assert isinstance(table, SymbolTableSection)
    return table


def devices(tree: Any, elf: ELFFile) -> Iterator[Device]:
    linked = {symbol.name for symbol in symbols(elf).iter_symbols()}
    for node in tree.nodes:
        if f"__device_dts_ord_{node.dep_ordinal}" in linked:
            address = node.regs[0].addr if node.regs else 0
            yield Device(name_of(node), tuple(node.compats), address or 0)


def code(elf: ELFFile, flash_address: int) -> Iterator[Region]:
    for segment in elf.iter_segments("PT_LOAD"):
        if segment["p_filesz"] > 0:
            start = segment["p_paddr"] - flash_address
            yield Region("the image", INTERNAL, start, segment["p_filesz"])


def tfm_areas(bootloader: ELFFile) -> Iterator[Region]:
    """Its flash_map, an array of struct flash_area that begins with the secure image's slot."""
    for symbol in symbols(bootloader).get_symbol_by_name("flash_map") or []:
        section = bootloader.get_section(symbol["st_shndx"])
        offset = symbol["st_value"] - section["sh_addr"]
        table = section.data()[offset : offset + symbol["st_size"]]
        areas = list(struct.iter_unpack("<BBxxIII", table))
        for number, _device, driver, start, size in areas:
            flash = INTERNAL if driver == areas[0][2] else ""
            yield Region(f"area {number} of TF-M's bootloader", flash, start, size)


def read_tree(build: Path) -> Any:
    return pickle.loads((build / "zephyr/edt.pickle").read_bytes())


def read_configured(build: Path) -> Image:
    """As much as exists before anything is compiled."""
    image = Image(read_config((build / "zephyr/.config").read_text(encoding="utf-8")))
    tree = read_tree(build)
    image.partitions = list(partitions(tree))
    image.page_sizes = dict(external_page_sizes(tree, image))
    flash = tree.chosen_node("zephyr,flash")
    if flash and "max-erase-time" in flash.props:
        image.erase_ms = flash.props["max-erase-time"].val
        image.sector_size = LARGEST_STM32_SECTOR
    if flash and "erase-block-size" in flash.props:
        image.sector_size = image.page_sizes[INTERNAL] = flash.props["erase-block-size"].val
    runners = build / "zephyr/runners.yaml"
    if runners.exists():
        image.runner_arguments = runners.read_text(encoding="utf-8").split()
    return image


def read_linked(build: Path) -> Image:
    image = read_configured(build)
    tree = read_tree(build)
    flash = tree.chosen_node("zephyr,flash")
    with (build / "zephyr" / f"{image.config['KERNEL_BIN_NAME']}.elf").open("rb") as file:
        elf = ELFFile(file)
        image.devices = list(devices(tree, elf))
        image.code = list(code(elf, flash.regs[0].addr)) if flash and flash.regs else []
        image.binaries["the application"] = b"".join(s.data() for s in elf.iter_segments("PT_LOAD"))
    if image.has("BUILD_WITH_TFM"):
        image.binaries["tfm_s.bin"] = (build / "tfm/bin/tfm_s.bin").read_bytes()
        cache = (build / "tfm/CMakeCache.txt").read_text(encoding="utf-8")
        image.tfm_options = read_cmake_options(cache)
        with (build / "tfm/bin/tfm_s.elf").open("rb") as file:
            image.tfm_symbols = {symbol.name for symbol in symbols(ELFFile(file)).iter_symbols()}
    if image.has("TFM_BL2"):
        image.binaries["bl2.bin"] = (build / "tfm/bin/bl2.bin").read_bytes()
        with (build / "tfm/bin/bl2.elf").open("rb") as file:
            image.tfm_areas = list(tfm_areas(ELFFile(file)))
    return image
