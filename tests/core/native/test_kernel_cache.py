"""Compiled kernels are reused, but never after an upgrade has changed their source."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

CALLEE = """
from typing import NamedTuple
from basketry.core.native.jit import step

class {name}(NamedTuple):
    value: int

State = {name}

@step
def scaled(state):
    return {factor} * state.value
"""
CALLER = """
from basketry.callee import State, scaled
from basketry.core.native.jit import bare

@bare
def answer(state):
    return scaled(state)

print(answer(State(1)))
"""


def test_a_change_to_an_inlined_file_compiles_afresh(tmp_path):
    def run(name, factor):
        (tmp_path / "callee.py").write_text(CALLEE.format(name=name, factor=factor))
        script = f"import basketry; basketry.__path__.append({str(tmp_path)!r}); import basketry.caller"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(
            [sys.executable, "-B", "-c", script], capture_output=True, text=True, env=environment, check=True
        )
        return int(done.stdout), "compiling" in done.stderr

    (tmp_path / "caller.py").write_text(CALLER)
    assert [run("Old", 2), run("Old", 2), run("New", 3)] == [(2, True), (2, False), (3, True)]
