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
PAIR = """
from collections import namedtuple

Pair = namedtuple("Pair", "{} {}")
"""
SUBTRACTION = """
from basketry.core.native.jit import bare
from basketry.pair import Pair

@bare
def difference(pair):
    return pair.more - pair.less

print(difference(Pair(more=7, less=3)))
"""


def imported(folder, module):
    """The number that a module of the folder prints as a part of the package, and whether it compiled anything."""
    script = f"import basketry; basketry.__path__.append({str(folder)!r}); import basketry.{module}"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    done = subprocess.run(
        [sys.executable, "-B", "-c", script], capture_output=True, text=True, env=environment, check=True
    )
    return int(done.stdout), "compiling" in done.stderr


def test_a_change_to_what_is_inlined_compiles_afresh_and_removes_the_older_kernels(tmp_path):
    def run(name, factor, offset=0):
        (tmp_path / "constants.py").write_text(f"OFFSET = {offset}")
        (tmp_path / "callee.py").write_text(CALLEE.format(name=name, factor=factor))
        return imported(tmp_path, "caller")

    (tmp_path / "caller.py").write_text(CALLER)
    assert [run("Old", 2), run("Old", 2), run("New", 3)] == [(2, True), (2, False), (3, True)]
    (older,) = (tmp_path / "cache").rglob("*.nbc")
    for module in ("gone", "callee"):
        older.with_name(f"basketry.{module}.f-1-0.nbc").touch()
    assert run("New", 3, offset=1) == (4, True)
    assert sorted(path.name.split(".")[1] for path in older.parent.iterdir()) == ["callee", "caller"]
    assert not older.exists()


def test_a_named_tuple_whose_fields_change_places_compiles_afresh(tmp_path):
    def run(first, second):
        (tmp_path / "pair.py").write_text(PAIR.format(first, second))
        return imported(tmp_path, "subtraction")

    (tmp_path / "subtraction.py").write_text(SUBTRACTION)
    assert [run("more", "less"), run("less", "more")] == [(4, True), (4, True)]


def test_one_module_holds_all_that_is_private_to_numba():
    private = re.compile(r"\bnumba\.(?!extending\b)\w|\.make_array\(|\.call_conv\b|\.codegen\(")
    sources = Path(basketry.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if private.search(path.read_text())] == ["numba_internals.py"]
