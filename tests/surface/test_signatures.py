"""What editors, type checkers and `help` see of the package."""

import doctest
import inspect
import os
import pydoc
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import basketry
from basketry.core.io.options import Reading
from basketry.core.model.options import Setup
from basketry.questions import QUESTIONS
from basketry.report.options import Reporting
from scripts import write_signatures

LIBRARY = Path(basketry.__file__).parents[1]
FUNCTIONS = [basketry.read, basketry.gradual, basketry.compress_cnf, basketry.report, basketry.run]
METHODS = [getattr(basketry.Baskets, name) for name in ("using", *QUESTIONS)]

SCRIPT = """\
from datetime import date
from fractions import Fraction
from pathlib import Path

import basketry

baskets: basketry.Baskets = basketry.read(Path("a.csv"), basket=["shop", "receipt"], item="sku", date=date.today())
result: basketry.Result = baskets.using(date="2026-01-01").itemsets(min_support=Fraction(1, 3), kind="maximal")
rows: int = baskets.top(size=2, k=3, require="tea", by="shop").count()
baskets.rules(min_count=2, min_confidence=0.5, constraint=["size <= 3"]).write(Path("rules.csv"), overwrite=True)
basketry.gradual("a.csv", min_count=2, columns="age").to_pandas()
saving: float = basketry.compress_cnf("a.cnf", "b.cnf").saving
page: str = basketry.report("gold", date="2026-01-01")
baskets.itemsets(min_cuont=2)  # call-arg
baskets.itemsets(min_count="2")  # arg-type
baskets.itemsets(min_count=2, kind="close")  # arg-type
baskets.top()  # call-arg
baskets.using(wehre="qty > 0")  # call-arg
baskets.itemset(min_count=2)  # attr-defined
name: str = baskets.pairs(min_count=2).count()  # assignment
basketry.read("a.csv", lines="yes")  # arg-type
basketry.gradual("a.csv", basket="receipt")  # call-arg
basketry.compress_cnf("a.cnf", "b.cnf", overwite=True)  # call-arg
basketry.report("gold", date=20260101)  # arg-type
basketry.raed("a.csv")  # attr-defined
"""


def test_the_stub_is_up_to_date():
    assert write_signatures.STUB.read_text() == write_signatures.stub(), "run python scripts/write_signatures.py"


@pytest.mark.slow
def test_mypy_passes_the_right_calls_and_fails_the_wrong_ones(tmp_path):
    assert (LIBRARY / "basketry/py.typed").exists()
    (tmp_path / "script.py").write_text(SCRIPT)
    quick = "--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"
    command, paths = [sys.executable, "-m", "mypy", *quick, "script.py"], {"MYPYPATH": str(LIBRARY)}
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | paths, capture_output=True, text=True, check=False)
    wanted = [(str(n), line.partition("  # ")[2]) for n, line in enumerate(SCRIPT.splitlines(), 1) if "  # " in line]
    assert re.findall(r"^script\.py:(\d+): error: .*\[([a-z-]+)\]$", done.stdout, re.MULTILINE) == wanted, done


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_method_has_a_typed_keyword_for_each_option(name):
    method = getattr(basketry.Baskets, name)
    _, *parameters = inspect.signature(method).parameters.values()
    fields = Reading.fields() | Setup.fields() | QUESTIONS[name].fields()
    defaults = {key: inspect.Parameter.empty if field.required else field.default for key, field in fields.items()}
    assert {parameter.name: parameter.default for parameter in parameters} == defaults
    assert all(parameter.kind is parameter.KEYWORD_ONLY for parameter in parameters)
    assert typing.get_type_hints(method).keys() >= fields.keys()


def test_the_report_takes_the_options_of_its_command():
    assert inspect.signature(basketry.report).parameters.keys() == {"gold", *Reporting.fields()}


@pytest.mark.parametrize("documented", [basketry, basketry.Result, *FUNCTIONS, *METHODS], ids=lambda it: it.__name__)
def test_the_example_in_a_docstring_gives_what_it_shows(documented, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if documented in (basketry.report, basketry.run):
        Path("a.dat").write_text("1 2\n")
        Path("shop.toml").write_text('[input]\npath = "a.dat"\n[output]\npath = "gold"\n[pairs]\nmin_count = 1\n')
        assert cli("run", "shop.toml").code == 0
    example = doctest.DocTestParser().get_doctest(documented.__doc__, {"basketry": basketry}, "example", None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed
    assert not re.search(r"--[a-z]", documented.__doc__)


def test_dir_and_help_show_every_public_name():
    assert [name for name in dir(basketry) if not name.startswith("_")] == sorted(basketry.__all__)
    manual = pydoc.plain(pydoc.render_doc(basketry))
    assert all(f"{name}(" in manual for name in (*basketry.__all__, *QUESTIONS, "to_pandas"))
    assert "**options" not in manual
