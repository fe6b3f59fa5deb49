"""Lets Twister run the TypeScript tests beside this file on the image that it built."""

import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
NAMES = [
    "app",
    "aggregated",
    "link",
    "tls",
    "modem",
    "lifecycle",
    "call_contract",
    "pay_to_unlock",
    "neighbour",
    "smallest",
    "deep_sleep",
    "custom_link",
    "shared_mqtt",
]


@pytest.mark.parametrize("name", NAMES)
def test_image(name: str, request: pytest.FixtureRequest) -> None:
    if name == "link" and "native_sim" not in request.config.getoption("--platform"):
        pytest.skip("only native_sim can speed up its clock")
    assert (ROOT / "node_modules").is_dir(), "run `make setup` first"
    subprocess.run(
        ["node", "--import", "tsx", "--test", HERE / f"{name}.test.ts"],
        cwd=ROOT,
        env={**os.environ, "FIRMWARE": request.config.getoption("--build-dir")},
        check=True,
    )
