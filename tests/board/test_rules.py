"""Each rule refuses a configuration that once shipped or easily could, and takes its remedy."""

import unittest
from dataclasses import replace

from image import INTERNAL, Device, Image, Key, Region
from read_build import read_cmake_options, read_config
from rules import faults

K = 1024
OURS = Key("ours.pem", frozenset([b"our key"]))
SAMPLE = Key("root-RSA-3072.pem", frozenset([b"sample key"]))


def image(options="", **facts):
    pairs = (option.partition("=") for option in options.split())
    return Image({name: value or "y" for name, _, value in pairs}, **facts)


def f439(options):
    slot = Region("slot1_partition", INTERNAL, 0x80000, 384 * K)
    common = "ETCH_WATCHDOG WATCHDOG IWDG_STM32 CORTEX_M_SYSTICK "
    return image(common + options, partitions=[slot], sector_size=128 * K, erase_ms=4000)


def nrf9151(options="", **facts):
    return image("BUILD_WITH_TFM TFM_BL2 SOC_SERIES_NRF91X " + options, **facts)


def own_watchdog(feed_ms, timeout_ms):
    return (
        f"WDT_DISABLE_AT_BOOT ETCH_WATCHDOG_HARDWARE ETCH_WATCHDOG_FEED_MS={feed_ms} "
        f"ETCH_WATCHDOG_HARDWARE_TIMEOUT_MS={timeout_ms} "
    )


class Rules(unittest.TestCase):
    def refuses(self, built, *patterns):
        found = faults(built)
        self.assertEqual(len(found), len(patterns), found)
        for fault, pattern in zip(found, patterns, strict=True):
            self.assertRegex(fault, pattern)

    def takes(self, built):
        self.assertEqual(faults(built), [])

    def test_the_f439s_watchdog_with_zephyrs_defaults(self):
        fallback = "TASK_WDT_HW_FALLBACK TASK_WDT_MIN_TIMEOUT=10000 TASK_WDT_HW_FALLBACK_DELAY=200"
        self.refuses(f439(fallback), "after 6800 ms.* every 10000 ms", "WDT_DISABLE_AT_BOOT")

    def test_the_watchdog_must_outlast_erasing_a_slot(self):
        self.takes(f439(own_watchdog(5000, 20000)))
        self.refuses(f439(own_watchdog(5000, 20000) + "IMG_MANAGER"), "by 12000 ms")
        self.takes(f439(own_watchdog(5000, 32000) + "IMG_MANAGER"))

    def test_a_timer_that_keeps_time_feeds_between_sectors(self):
        nrf = f439(own_watchdog(10000, 20000) + "IMG_MANAGER")
        del nrf.config["CORTEX_M_SYSTICK"]
        self.takes(replace(nrf, sector_size=4 * K, erase_ms=90))

    def test_the_watchdog_must_outlast_erasing_half_of_the_pending_partition(self):
        built = f439(own_watchdog(5000, 20000))
        built.partitions.append(Region("etch_pending_partition", INTERNAL, 0x100000, 768 * K))
        self.refuses(built, "by 12000 ms")

    def test_secure_peripherals(self):
        rng = Device("rng", ("st,stm32-rng",), 0x420C0800)
        self.refuses(image("BUILD_WITH_TFM SOC_FAMILY_STM32", devices=[rng]), "keeps rng")
        self.takes(image("SOC_FAMILY_STM32", devices=[rng]))
        alias = Device("timer0", address=0x50000000)
        self.refuses(image("BUILD_WITH_TFM", devices=[alias]), "keeps timer0")

    def test_the_block_that_tfm_logs_on(self):
        for name in ("uart1", "spi1"):
            devices = [Device("uart0", address=0x40008000), Device(name, address=0x40009000)]
            self.refuses(nrf9151(devices=devices, tfm_options={"SECURE_UART1"}), f"keeps {name}")
            self.takes(nrf9151(devices=devices))

    def test_mcuboot_must_feed_an_nrf52s_watchdog(self):
        options = "SOC_SERIES_NRF52X ETCH_WATCHDOG WATCHDOG"
        self.refuses(image(options, mcuboot=image()), "BOOT_WATCHDOG_FEED")
        self.takes(image(options, mcuboot=image("BOOT_WATCHDOG_FEED")))

    def test_an_nrf52s_generator_needs_bias_correction(self):
        self.refuses(image("ENTROPY_NRF5_RNG"), "biased")
        self.takes(image("ENTROPY_NRF5_RNG ENTROPY_NRF5_BIAS_CORRECTION"))

    def test_a_seed_is_no_entropy_unless_it_is_unique(self):
        seed = {"mbedtls_nv_seed_poll"}
        self.refuses(nrf9151(tfm_symbols=seed), "the same key")
        self.takes(nrf9151("TFM_DUMMY_PROVISIONING", tfm_symbols=seed))
        self.takes(nrf9151("ETCH_TFM_SEED_IS_UNIQUE", tfm_symbols=seed))
        self.takes(nrf9151(tfm_symbols=seed | {"mbedtls_hardware_poll"}))

    def test_the_debug_port(self):
        for port in ("NRF_APPROTECT", "NRF_SECURE_APPROTECT"):
            self.refuses(image(f"ETCH_SIGNER_READOUT_PROTECTED {port}_DISABLE"), "opens the debug")
            self.takes(image(f"{port}_DISABLE"))
            self.refuses(nrf9151(f"{port}_LOCK"), f"built without {port}")
            self.takes(nrf9151(f"{port}_LOCK", tfm_options={port}))

    def test_partitions_are_whole_pages_of_their_driver(self):
        def pending(start, size, page):
            region = Region("etch_pending_partition", "/qspi", start, size)
            return image(partitions=[region], page_sizes={"/qspi": page, INTERNAL: 128 * K})

        for start, size in ((32 * K, 128 * K), (0, 160 * K), (0, 64 * K)):
            self.refuses(pending(start, size, 64 * K), "page is 65536 bytes")
            self.takes(pending(start, size, 4 * K))
        self.refuses(image("NORDIC_QSPI_NOR_STACK_WRITE_BUFFER_SIZE=0"), "not aligned")

    def test_data_must_be_in_flash_that_tfm_leaves_open(self):
        storage = Region("storage_partition", INTERNAL, 0xF8000, 32 * K)
        opened = {"NRF_NS_STORAGE"}
        self.takes(nrf9151(partitions=[storage], tfm_options=opened))
        self.refuses(nrf9151(partitions=[storage]), "would fault")
        lower = replace(storage, start=0xF0000)
        self.refuses(nrf9151(partitions=[lower], tfm_options=opened), "would fault")
        self.takes(nrf9151(partitions=[replace(lower, flash="/spi")]))

    def test_the_secure_clock_must_not_run_fast(self):
        options = "ETCH_SIGNER_TFM CORTEX_M_SYSTICK SYS_CLOCK_HW_CYCLES_PER_SEC=160000000 "
        self.refuses(image(options + "ETCH_SIGNER_TFM_CORE_MHZ=110"), "160 MHz")
        self.takes(image(options + "ETCH_SIGNER_TFM_CORE_MHZ=160"))

    def test_the_journal_against_tfms_own_slots(self):
        def u585(flash, start):
            return image(
                partitions=[Region("etch_pending_partition", flash, start, 256 * K)],
                tfm_areas=[Region("area 4", "", 0x88000, 1024 * K)],
            )

        self.refuses(u585("/ospi", 0x180000), "overlaps area 4 .0x88000 to 0x188000")
        self.takes(u585("/ospi", 0x188000))
        self.takes(u585(INTERNAL, 0x180000))

    def test_data_against_partitions_and_code(self):
        storage = Region("storage_partition", INTERNAL, 0x10000, 32 * K)
        for name in ("slot1_partition", "etch_calls_partition"):
            other = Region(name, INTERNAL, 0x17000, 4 * K)
            self.refuses(image(partitions=[storage, other]), f"overlaps {name}")
            self.takes(image(partitions=[storage, replace(other, flash="/spi")]))
        code = Region("the image", INTERNAL, 0, 0x10001)
        self.refuses(image(partitions=[storage], code=[code]), "overlaps the image")
        self.takes(image(partitions=[storage], code=[replace(code, size=0x10000)]))

    def test_mcuboot_with_the_boards_own_layout(self):
        slot = Region("slot1_partition", INTERNAL, 0x48000, 244 * K)
        storage = Region("storage_partition", INTERNAL, 0x85000, 28 * K)
        stock = image(partitions=[replace(slot, start=0x70000, size=400 * K)])
        built = image(partitions=[slot, storage], mcuboot=stock)
        self.refuses(built, "overlaps slot1_partition .0x70000", "but MCUboot has")
        self.takes(replace(built, mcuboot=image(partitions=[slot])))

    def test_mcuboot_must_survive_ecc_faults(self):
        self.refuses(image("ETCH_STM32_FLASH_ECC", mcuboot=image()), "ECC fault")
        self.takes(image("ETCH_STM32_FLASH_ECC", mcuboot=image("ETCH_STM32_FLASH_ECC")))

    def test_flashing_must_not_erase_the_chip(self):
        erasing = image(runner_arguments=["--erase", "--port=swd"])
        self.refuses(erasing, "erase the whole chip")
        self.refuses(image(mcuboot=erasing), "erase the whole chip")

    def test_tfms_bootloader_with_sample_keys_built_in(self):
        built = image(
            "ETCH_PRODUCTION",
            signing_keys=[OURS],
            sample_keys=[SAMPLE],
            binaries={"bl2.bin": b"..sample key.." + bytes(range(16)) * 2},
        )
        self.refuses(built, "would not boot", "bl2.bin has root-RSA-3072", "hardware unique key")
        self.takes(replace(built, binaries={"bl2.bin": b"..our key.."}))

    def test_production_images_are_signed_and_not_with_a_sample(self):
        def signed(options, ours, mcuboots):
            bootloader = image(signing_keys=mcuboots)
            options += " BOOTLOADER_MCUBOOT"
            return image(options, signing_keys=ours, sample_keys=[SAMPLE], mcuboot=bootloader)

        copy = replace(SAMPLE, name="copy.pem")
        self.refuses(signed("ETCH_PRODUCTION", [copy], [OURS]), "sample key root-RSA-3072")
        self.refuses(signed("ETCH_PRODUCTION", [OURS], [copy]), "sample key root-RSA-3072")
        self.refuses(signed("ETCH_PRODUCTION", [], []), "must be signed", "checks signatures")
        self.takes(signed("ETCH_PRODUCTION", [OURS], [OURS]))
        self.takes(signed("", [copy], [copy]))

    def test_only_options_that_are_set_are_read(self):
        text = 'CONFIG_A=y\n# CONFIG_B is not set\nCONFIG_C="a b.pem"\nCONFIG_D=0x10\nCONFIG_E=""\n'
        self.assertEqual(read_config(text), {"A": "y", "C": "a b.pem", "D": "0x10", "E": ""})

    def test_cmakes_spellings_of_true(self):
        cache = "A:BOOL=y\nB:BOOL=OFF\nC:BOOL=TRUE\nD:BOOL=0\nE:UNINITIALIZED=1\nF:BOOL=\n"
        self.assertEqual(read_cmake_options(cache), {"A", "C", "E"})
