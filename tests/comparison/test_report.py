"""The report, on a made-up Twister folder whose figures can be checked by eye."""

import contextlib
import io
import json
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import report
from results import ResultsError

CONSOLE = """comparison unit=cycles\r
measured subject=se05x operation=sign size=0 stack=900 samples=1000,3000 bus=400\r
measured subject=se05x operation=transaction size=32 stack=1 samples=5000,5000 bus=0\r
measured subject=se05x operation=transaction size=128 stack=1 samples=7000,9000 bus=0\r
measured subject=software operation=hash size=32 stack=64 samples=200 bus=0\r
measured subject=software operation=hash size=128 stack=64 samples=600 bus=0\r
comparison done\r
"""

MAP = """Discarded input sections
 .text.unused   0x00000000     0x1000 libetch_signer.a(key.c.obj)
Linker script and memory map
 .text.sign     0x00000100       0x20 libetch_signer.a(key.c.obj)
 .text.a_name_too_long_for_its_line
                0x00000120       0x10 libetch_crypto.a(sha256.c.obj)
 .bss.chip      0x20000000        0x8 libetch_signer.a(zephyr.c.obj)
 .rodata.tables 0x00000200      0x100 libmbedTLSCrypto.a(aes.c.obj)
 .debug_info    0x00000000      0x999 libetch_signer.a(key.c.obj)
"""


class ReportTest(unittest.TestCase):
    def report(self, console: str, status: str = "passed") -> tuple[str, str]:
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        build = root / "board_soc/toolchain/tests/etch.comparison.se05x"
        (build / "zephyr").mkdir(parents=True)
        (build / "device.log").write_text(console)
        (build / "zephyr/zephyr.map").write_text(MAP)
        suite = {"name": f"tests/{build.name}", "platform": "board/soc", "status": status}
        (root / "twister.json").write_text(json.dumps({"testsuites": [suite]}))
        with contextlib.redirect_stdout(io.StringIO()):
            report.main(root, root)
        return (root / "comparison.md").read_text(), (root / "comparison.svg").read_text()

    def test_tables_and_chart_hold_the_figures(self) -> None:
        tables, chart = self.report(CONSOLE)
        self.assertIn("sign | 2 | 1,000 | 2,000 | 3,000 | 1,000 | 900 | 400 | 9.0 ms", tables)
        self.assertIn("| Whole, se05x board | 5,000 | 8,000 |", tables)
        self.assertIn("| software board | 200 | 600 |  | 64 | 16 |", tables)
        self.assertIn("| se05x board | 48 | 8 | 256 | 0 |", tables)
        self.assertEqual(len(ElementTree.fromstring(chart).findall(".//{*}polyline")), 2)

    def test_a_target_stands_beside_its_figure(self) -> None:
        console = CONSOLE.replace("cycles", "instructions").replace("se05x", "tfm")
        self.assertIn("| tfm | 5,000 | 400,000 | met |", self.report(console)[0])
        slow = console.replace("5000,5000", "400001,400001")
        self.assertIn("| tfm | 400,001 | 400,000 | missed |", self.report(slow)[0])

    def test_a_run_that_failed_or_stopped_short_gives_no_figures(self) -> None:
        with self.assertRaisesRegex(ResultsError, "failed on board/soc"):
            self.report(CONSOLE, "failed")
        with self.assertRaisesRegex(ResultsError, "no finished run"):
            self.report(CONSOLE.replace("comparison done", ""))
        with self.assertRaisesRegex(ResultsError, "--enable-slow"):
            self.report(CONSOLE, "skipped")
