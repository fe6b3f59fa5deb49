"""What a build holds, as plain values for the rules to judge."""

from dataclasses import dataclass, field

INTERNAL = "internal"


@dataclass(frozen=True)
class Region:
    name: str
    flash: str
    """INTERNAL for the flash that code runs from. Otherwise its node, or "" if that is unknown."""
    start: int
    size: int

    def overlaps(self, other: "Region") -> bool:
        flashes = {self.flash, other.flash}
        same_flash = len(flashes) == 1 or ("" in flashes and INTERNAL not in flashes)
        end, other_end = self.start + self.size, other.start + other.size
        return same_flash and self.start < other_end and other.start < end

    def __str__(self) -> str:
        return f"{self.name} ({self.start:#x} to {self.start + self.size:#x})"


@dataclass(frozen=True)
class Device:
    """A devicetree node whose driver was linked."""

    name: str
    compatibles: tuple[str, ...] = ()
    address: int = 0


@dataclass(frozen=True)
class Key:
    name: str
    traces: frozenset[bytes]
    """The public key and its hashes, in each form that a bootloader may hold."""

    def is_in(self, binary: bytes) -> bool:
        return any(trace in binary for trace in self.traces)

    def equals(self, other: "Key") -> bool:
        return not self.traces.isdisjoint(other.traces)


@dataclass
class Image:
    config: dict[str, str] = field(default_factory=dict)
    """The options that are set, without CONFIG_."""
    partitions: list[Region] = field(default_factory=list)
    code: list[Region] = field(default_factory=list)
    tfm_areas: list[Region] = field(default_factory=list)
    """Where TF-M's bootloader has its slots, whatever the devicetree says."""
    tfm_options: set[str] = field(default_factory=set)
    """The options that are on in TF-M's own build."""
    tfm_symbols: set[str] = field(default_factory=set)
    devices: list[Device] = field(default_factory=list)
    page_sizes: dict[str, int] = field(default_factory=dict)
    """What the driver of each flash gives as its page, where that is one known size."""
    sector_size: int = 4096
    erase_ms: int = 100
    """The longest that one sector of the internal flash takes to erase."""
    runner_arguments: list[str] = field(default_factory=list)
    binaries: dict[str, bytes] = field(default_factory=dict)
    signing_keys: list[Key] = field(default_factory=list)
    sample_keys: list[Key] = field(default_factory=list)
    mcuboot: "Image | None" = None

    def has(self, *options: str) -> bool:
        return all(option in self.config for option in options)

    def number(self, option: str) -> int:
        return int(self.config[option], 0)

    def partition(self, name: str) -> Region | None:
        return next((region for region in self.partitions if region.name == name), None)
