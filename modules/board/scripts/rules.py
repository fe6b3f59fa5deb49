"""Each rule yields a sentence for each fault that would otherwise show only on the real board."""

from collections.abc import Iterator
from math import ceil

from image import INTERNAL, Image, Key, Region

DATA_PARTITIONS = (
    "storage_partition",
    "etch_readings_partition",
    "etch_pending_partition",
    "etch_calls_partition",
)
BOOT_PARTITIONS = ("boot_partition", "slot0_partition", "slot1_partition", "scratch_partition")

# A watchdog runs from an RC oscillator. The STM32F4's reaches 47 kHz, for a nominal 32.
FASTEST_WATCHDOG_CLOCK = 1.5

# From target_cfg*.c in TF-M's ports.
STM32_SECURE_COMPATIBLES = {"st,stm32-rng", "st,stm32-hash", "st,stm32-aes", "etch,stm32-pka"}
SECURE_PERIPHERAL_ADDRESSES = range(0x5000_0000, 0x6000_0000)
# The nRF53's and nRF91's serial blocks share these registers with the UART that TF-M logs on.
NRF_UART1_ADDRESS = 0x4000_9000
NRF_NON_SECURE_STORAGE = Region("TF-M's non-secure storage", INTERNAL, 0xF8000, 0x8000)

MBEDTLS_ENTROPY_DRIVERS = {"mbedtls_hardware_poll", "mbedtls_psa_external_get_random"}

SAMPLE_UNIQUE_KEY = Key("TF-M's hardware unique key", frozenset([bytes(range(16)) * 2]))


def is_nrf_with_tfm(image: Image) -> bool:
    return any(image.has("BUILD_WITH_TFM", f"SOC_SERIES_NRF{series}X") for series in (53, 91))


def data_partitions(image: Image) -> Iterator[Region]:
    return filter(None, map(image.partition, DATA_PARTITIONS))


def longest_stall_ms(image: Image) -> int:
    """SysTick loses the time for which erasing stalls the CPU, so one erase's sectors add up."""
    if not image.has("CORTEX_M_SYSTICK"):
        return image.erase_ms
    sizes = {region.name: region.size for region in image.partitions if region.flash == INTERNAL}
    slot = sizes.get("slot1_partition", 0) if image.has("IMG_MANAGER") else 0
    largest = max(1, slot, sizes.get("etch_pending_partition", 0) // 2)
    return ceil(largest / image.sector_size) * image.erase_ms


def watchdog_margin(image: Image) -> Iterator[str]:
    if image.has("ETCH_WATCHDOG_HARDWARE"):
        feed_ms = image.number("ETCH_WATCHDOG_FEED_MS")
        timeout_ms = image.number("ETCH_WATCHDOG_HARDWARE_TIMEOUT_MS")
        remedy = (
            "Raise CONFIG_ETCH_WATCHDOG_HARDWARE_TIMEOUT_MS or lower CONFIG_ETCH_WATCHDOG_FEED_MS"
        )
    elif image.has("ETCH_WATCHDOG", "WATCHDOG", "TASK_WDT_HW_FALLBACK"):
        feed_ms = image.number("TASK_WDT_MIN_TIMEOUT")
        timeout_ms = feed_ms + image.number("TASK_WDT_HW_FALLBACK_DELAY")
        remedy = "Raise CONFIG_TASK_WDT_HW_FALLBACK_DELAY or lower CONFIG_TASK_WDT_MIN_TIMEOUT"
    else:
        return
    shortest_ms = int(timeout_ms / FASTEST_WATCHDOG_CLOCK)
    stall_ms = longest_stall_ms(image)
    if feed_ms + stall_ms >= shortest_ms:
        yield (
            f"The hardware watchdog may expire after {shortest_ms} ms, but it is fed every "
            f"{feed_ms} ms, and erasing flash can delay a feed by {stall_ms} ms. {remedy}."
        )


def watchdog_at_boot(image: Image) -> Iterator[str]:
    if image.has("ETCH_WATCHDOG", "IWDG_STM32") and not image.has("WDT_DISABLE_AT_BOOT"):
        yield (
            "The watchdog's driver starts it at boot, and then refuses any other timeout. "
            "Set CONFIG_WDT_DISABLE_AT_BOOT."
        )


def watchdog_in_mcuboot(image: Image) -> Iterator[str]:
    is_running = image.has("SOC_SERIES_NRF52X", "ETCH_WATCHDOG", "WATCHDOG")
    if is_running and image.mcuboot and not image.mcuboot.has("BOOT_WATCHDOG_FEED"):
        yield (
            "An nRF52's watchdog runs on through a restart, and would cut an update short. Set "
            "CONFIG_BOOT_WATCHDOG_FEED in MCUboot's image."
        )


def secure_peripherals(image: Image) -> Iterator[str]:
    if not image.has("BUILD_WITH_TFM"):
        return
    logs = is_nrf_with_tfm(image) and "SECURE_UART1" in image.tfm_options
    for device in image.devices:
        listed = STM32_SECURE_COMPATIBLES.intersection(device.compatibles)
        if logs and device.address == NRF_UART1_ADDRESS:
            yield (
                f"TF-M keeps {device.name} for its log, but this image has a driver for it. "
                "Disable the node, or set CONFIG_TFM_LOG_LEVEL_SILENCE in a fresh build folder."
            )
        elif listed or device.address in SECURE_PERIPHERAL_ADDRESSES:
            yield (
                f"TF-M keeps {device.name} for the secure side, but this image has a driver for "
                "it. Disable the node. For entropy, choose a zephyr,psa-crypto-rng node instead."
            )


def secure_clock(image: Image) -> Iterator[str]:
    if not image.has("ETCH_SIGNER_TFM", "CORTEX_M_SYSTICK"):
        return
    hertz = image.number("SYS_CLOCK_HW_CYCLES_PER_SEC")
    if image.number("ETCH_SIGNER_TFM_CORE_MHZ") * 10**6 < hertz:
        yield (
            f"The core runs at {hertz // 10**6} MHz, above CONFIG_ETCH_SIGNER_TFM_CORE_MHZ, so "
            "the budget would refill too fast."
        )


def entropy(image: Image) -> Iterator[str]:
    if image.has("ENTROPY_NRF5_RNG") and not image.has("ENTROPY_NRF5_BIAS_CORRECTION"):
        yield "Keys would be made of biased bits. Set CONFIG_ENTROPY_NRF5_BIAS_CORRECTION."
    symbols = image.tfm_symbols
    is_seed_only = "mbedtls_nv_seed_poll" in symbols and not symbols & MBEDTLS_ENTROPY_DRIVERS
    # With either of the first two, every key is a development key.
    excuses = ("TFM_DUMMY_PROVISIONING", "QEMU_TARGET", "ETCH_TFM_SEED_IS_UNIQUE")
    if is_seed_only and not any(map(image.has, excuses)):
        yield (
            "TF-M has no source of entropy on this chip but its provisioned seed, so devices that "
            "share a seed would make the same key. Provision each with its own secret seed, and "
            "then set CONFIG_ETCH_TFM_SEED_IS_UNIQUE."
        )


def debug_port(image: Image) -> Iterator[str]:
    for port in ("NRF_APPROTECT", "NRF_SECURE_APPROTECT"):
        if image.has("ETCH_SIGNER_READOUT_PROTECTED", f"{port}_DISABLE"):
            yield (
                f"CONFIG_{port}_DISABLE opens the debug port at each boot, so readout is not "
                f"protected. Set CONFIG_{port}_LOCK."
            )
        if is_nrf_with_tfm(image) and image.has(f"{port}_LOCK") and port not in image.tfm_options:
            yield f"CONFIG_{port}_LOCK does nothing, because TF-M was built without {port}."


def flash_writes(image: Image) -> Iterator[str]:
    for data in data_partitions(image):
        page = image.page_sizes.get(data.flash)
        if page and (data.start % page or data.size % page or data.size < 2 * page):
            yield f"{data} must be two or more whole pages, and its driver's page is {page} bytes."
    if image.config.get("NORDIC_QSPI_NOR_STACK_WRITE_BUFFER_SIZE") == "0":
        yield (
            "The QSPI driver would refuse to write from a buffer that is not aligned. Raise "
            "CONFIG_NORDIC_QSPI_NOR_STACK_WRITE_BUFFER_SIZE."
        )


def data_is_non_secure(image: Image) -> Iterator[str]:
    if not is_nrf_with_tfm(image) or not image.has("TFM_BL2"):
        return
    storage = NRF_NON_SECURE_STORAGE
    for data in data_partitions(image):
        is_open = "NRF_NS_STORAGE" in image.tfm_options and data.start >= storage.start
        if data.flash == INTERNAL and not is_open:
            yield (
                f"{data} is in flash that TF-M keeps, so reading it would fault. Put it on "
                f"external flash, or in {storage} with CONFIG_TFM_NRF_NS_STORAGE."
            )


def overlaps(image: Image) -> Iterator[str]:
    others = image.partitions + image.code + image.tfm_areas
    if image.mcuboot:
        slots = (image.mcuboot.partition(name) for name in BOOT_PARTITIONS)
        others += [slot for slot in slots if slot and slot not in others]
    for data in data_partitions(image):
        others.remove(data)
        yield from (f"{data} overlaps {other}." for other in others if data.overlaps(other))


def mcuboot_agrees(image: Image) -> Iterator[str]:
    if not image.mcuboot:
        return
    for name in ("slot0_partition", "slot1_partition"):
        ours, theirs = image.partition(name), image.mcuboot.partition(name)
        if ours != theirs:
            yield f"This image has {ours}, but MCUboot has {theirs}. Give both one overlay."
    if image.has("ETCH_STM32_FLASH_ECC") and not image.mcuboot.has("ETCH_STM32_FLASH_ECC"):
        yield (
            "After a power cut in an update, MCUboot could hang on an ECC fault at every boot. "
            "Set CONFIG_ETCH_BOARD in its image: -Dmcuboot_CONFIG_ETCH_BOARD=y."
        )


def flashing_keeps_data(image: Image) -> Iterator[str]:
    if any("--erase" in part.runner_arguments for part in (image, image.mcuboot) if part):
        yield (
            "`west flash` would erase the whole chip for each image, and the key with it. Set "
            "CONFIG_ETCH_BOARD in MCUboot's image: -Dmcuboot_CONFIG_ETCH_BOARD=y."
        )


def bootloader_takes_image(image: Image) -> Iterator[str]:
    bootloader = image.binaries.get("bl2.bin", b"")
    if not any(sample.is_in(bootloader) for sample in image.sample_keys):
        return
    for key in image.signing_keys:
        if not key.is_in(bootloader) and not any(map(key.equals, image.sample_keys)):
            yield f"TF-M's bootloader holds sample keys and not {key.name}, so it would not boot."


def no_sample_key(image: Image) -> Iterator[str]:
    if not image.has("ETCH_PRODUCTION"):
        return
    if image.has("BOOTLOADER_MCUBOOT") and not image.signing_keys:
        yield "A production image must be signed, but CONFIG_MCUBOOT_SIGNATURE_KEY_FILE is empty."
    if image.mcuboot and not image.mcuboot.signing_keys:
        yield "A production image needs an MCUboot that checks signatures."
    keys = image.signing_keys + (image.mcuboot.signing_keys if image.mcuboot else [])
    for sample in [*image.sample_keys, SAMPLE_UNIQUE_KEY]:
        if any(key.equals(sample) for key in keys):
            yield (
                f"A production image must not be signed with the public sample key {sample.name}. "
                "Make your own with `imgtool keygen`; docs/firmware/firmware.md shows how."
            )
        for name, binary in image.binaries.items():
            if sample.is_in(binary):
                yield f"A production image must hold no sample key, but {name} has {sample.name}."


RULES = (
    watchdog_margin,
    watchdog_at_boot,
    watchdog_in_mcuboot,
    secure_peripherals,
    secure_clock,
    entropy,
    debug_port,
    flash_writes,
    data_is_non_secure,
    overlaps,
    mcuboot_agrees,
    flashing_keeps_data,
    bootloader_takes_image,
    no_sample_key,
)


def faults(image: Image) -> list[str]:
    return [fault for rule in RULES for fault in rule(image)]
