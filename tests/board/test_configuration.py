"""The configurations that checks.cmake refuses, run in CMake's script mode."""

import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKS = Path(__file__).parents[2] / "modules/port/zephyr/checks.cmake"
OWN_NVS = "SETTINGS=y NVS=y NVS_DATA_CRC=n"


def refusal(asked="", derived=""):
    """CMake's error, if any, for the options in prj.conf and those that Kconfig adds to them."""
    with tempfile.TemporaryDirectory() as folder:
        conf = Path(folder, "prj.conf")
        conf.write_text("".join(f"CONFIG_{option}\n" for option in asked.split()))
        options = [f"-DCONFIG_{option}" for option in f"{asked} {derived}".split()]
        inputs = [f"-Dmerge_config_files={conf}", "-Dstorage_partition=/flash/partition@0"]
        command = ["cmake", *options, *inputs, "-P", CHECKS]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    return " ".join(result.stderr.split()) if result.returncode else ""


class Configuration(unittest.TestCase):
    def test_production_refuses_what_gives_out_memory(self):
        for option in ("DEBUG_COREDUMP", "GDBSTUB", "SEMIHOST", "MBEDTLS_DEBUG"):
            with self.subTest(option):
                self.assertIn(f"{option} gives out", refusal(f"{option}=y ETCH_PRODUCTION=y"))
                self.assertEqual(refusal(f"{option}=y"), "")

    def test_storage_that_may_not_hold_settings_is_refused(self):
        self.assertIn("set CONFIG_SETTINGS=y", refusal("FCB=y"))
        self.assertEqual(refusal("FCB=y SETTINGS=y"), "")

    def test_the_application_chooses_the_format_of_its_nvs(self):
        self.assertIn("NVS_DATA_CRC changes", refusal("SETTINGS=y NVS=y", "NVS_DATA_CRC=y"))
        self.assertEqual(refusal(OWN_NVS), "")

    def test_the_snippet_moves_stored_data_only_if_allowed(self):
        moves = "ETCH_SNIPPET=y ETCH_SNIPPET_MOVES_STORAGE=y"
        self.assertIn("moves storage_partition", refusal(OWN_NVS, moves))
        self.assertEqual(refusal(f"{OWN_NVS} ETCH_ALLOW_STORAGE_MOVE=y", moves), "")
        self.assertEqual(refusal("", f"{moves} SETTINGS=y NVS=y"), "")

    def test_a_modem_takes_the_tls_socket_only_if_asked(self):
        sockets = "NET_SOCKETS_OFFLOAD=y NET_SOCKETS_SOCKOPT_TLS=y NET_SOCKETS_OFFLOAD_PRIORITY=40"
        modem_first, mbedtls_first = (f"{sockets} NET_SOCKETS_TLS_PRIORITY={n}" for n in (45, 35))
        mbedtls = "ETCH_TLS_MBEDTLS=y ETCH_TLS_SMALL_BUFFERS=y"
        self.assertIn("would take Etch's TLS socket", refusal(mbedtls, modem_first))
        self.assertEqual(refusal(mbedtls, mbedtls_first), "")
        self.assertEqual(refusal("ETCH_TLS_OFFLOAD=y", modem_first), "")
        for derived in ("", mbedtls_first):
            self.assertIn("needs a driver", refusal("ETCH_TLS_OFFLOAD=y", derived))

    def test_a_driver_that_ignores_the_brokers_name_is_refused(self):
        options = "ETCH_TLS_OFFLOAD=y NET_SOCKETS_OFFLOAD=y"
        self.assertIn("cannot check a broker's name", refusal(options, "WIFI_ESWIFI=y"))
        self.assertEqual(refusal(options), "")
