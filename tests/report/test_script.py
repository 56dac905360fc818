"""The script's modules, each by itself in Node."""

import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.slow
def test_the_modules():
    if not shutil.which("node"):
        pytest.skip("Node.js is not on PATH")
    done = subprocess.run(["node", Path(__file__).parent / "script/modules.test.mjs"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
