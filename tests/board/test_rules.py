"""Each rule refuses a configuration that once shipped or easily could, and takes its remedy."""

import unittest
from dataclasses import replace

from image import INTERNAL, Device, Image, Key, Region
from read_build import read_config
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
        uarts = [Device("uart0", address=0x40008000), Device("uart1", address=0x40009000)]
        self.refuses(image("BUILD_WITH_TFM SOC_SERIES_NRF91X", devices=uarts), "keeps uart1")
        alias = Device("timer0", address=0x50000000)
        self.refuses(image("BUILD_WITH_TFM", devices=[alias]), "keeps timer0")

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
