"""Compiled kernels are reused, but never after an upgrade has changed their source."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import basketry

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
from basketry.constants import OFFSET
from basketry.core.native.jit import bare

@bare
def answer(state):
    return scaled(state) + OFFSET

print(answer(State(1)))
"""


def test_a_change_to_what_is_inlined_compiles_afresh_and_removes_the_older_kernels(tmp_path):
    def run(name, factor, offset=0):
        (tmp_path / "constants.py").write_text(f"OFFSET = {offset}")
        (tmp_path / "callee.py").write_text(CALLEE.format(name=name, factor=factor))
        script = f"import basketry; basketry.__path__.append({str(tmp_path)!r}); import basketry.caller"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(
            [sys.executable, "-B", "-c", script], capture_output=True, text=True, env=environment, check=True
        )
        return int(done.stdout), "compiling" in done.stderr

    (tmp_path / "caller.py").write_text(CALLER)
    assert [run("Old", 2), run("Old", 2), run("New", 3)] == [(2, True), (2, False), (3, True)]
    (index,) = (tmp_path / "cache").rglob("caller.*.nbi")
    of_a_removed_module, of_a_neighbour = index.with_name("gone.f-1-0.nbi"), index.with_name("callee.f-1-0.nbi")
    of_a_removed_module.touch()
    of_a_neighbour.touch()
    assert run("New", 3, offset=1) == (4, True)
    assert sorted(path.name[:6] + path.suffix for path in index.parent.iterdir()) == [
        "callee.nbi",
        "caller.nbc",
        "caller.nbi",
    ]
    assert not index.exists()


def test_one_module_holds_all_that_is_private_to_numba():
    private = re.compile(r"\bnumba\.(?!extending\b)\w|\.make_array\(|\.call_conv\b|\.codegen\(")
    sources = Path(basketry.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if private.search(path.read_text())] == ["numba_internals.py"]
