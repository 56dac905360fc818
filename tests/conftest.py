"""Fixtures. A test that takes `read` runs on both engines; `-m "not spark"` leaves the JVM out."""

import json
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest

import basketry
from basketry.cli.main import execute


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """When tests run in parallel, those that use the shared session go to one process."""
    for item in items:
        if item.get_closest_marker("spark") and not item.module.__name__.startswith("tests.deployment."):
            item.add_marker(pytest.mark.xdist_group("session"))


@pytest.fixture(scope="session")
def spark():
    from basketry.core.engines.spark.session import open_session

    os.environ.setdefault("PYSPARK_SUBMIT_ARGS", "--conf spark.ui.enabled=false --driver-memory 2g pyspark-shell")
    session = open_session("local[2]", None)
    yield session
    session.stop()


@pytest.fixture(params=["local", pytest.param("spark", marks=pytest.mark.spark)])
def engine(request):
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param


@pytest.fixture
def read(engine):
    return partial(basketry.read, engine=engine)


@pytest.fixture
def seeds(engine):
    """Seeds for a property test. A Spark job takes as long as a hundred local ones."""
    return range(40 if engine == "local" else 1)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("BASKETRY_DATA"):
        pytest.skip("set BASKETRY_DATA to the folder of public data sets")
    return Path(os.environ["BASKETRY_DATA"])


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run the command in this process."""
    monkeypatch.delenv("BASKETRY_DEBUG", raising=False)

    def run(*arguments):
        capfd.readouterr()
        code = execute(list(map(str, arguments)))
        return Outcome(code, *capfd.readouterr())

    return run
