"""What `make dist` builds, installed outside the checkout."""

import platform
import sys

import pytest

from tests.support.clusters import ROOT, environment, finished
from tests.support.pipelines import small_shop, tables_of

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="a wheel holds kernels for x86-64 alone")


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """With kernels for the oldest level, and so for another CPU model than this one."""
    folder = tmp_path_factory.mktemp("dist")
    finished([sys.executable, "scripts/build_wheel.py", folder, "v2"])
    return folder


def installed(package, folder):
    """A way to run that package's command, for a user whose home cannot be written to."""
    finished([sys.executable, "-m", "uv", "pip", "install", "--no-deps", "--target", folder / "packages", package])
    variables = environment(PYTHONPATH=str(folder / "packages"), HOME="/dev/null", XDG_CACHE_HOME="/dev/null")
    return lambda *words: finished([sys.executable, "-m", "basketry", *words], env=variables, cwd=folder)


def test_the_wheel_compiles_nothing_and_gives_the_same_rows(cli, dist, tmp_path):
    run = installed(*dist.glob("*.whl"), tmp_path)
    said = run("run", small_shop(tmp_path), "--date", "2026-01-01")
    said += run("demo", "build/demo") + run("run", ROOT / "conf/demo.toml", "--date", "2026-01-28")
    assert "compiling" not in said
    assert cli("run", small_shop(tmp_path, "expected"), "--date", "2026-01-01").code == 0
    assert tables_of(tmp_path / "gold") == tables_of(tmp_path / "expected")


def test_the_source_archive_compiles_its_own_kernels(dist, tmp_path):
    run = installed(*dist.glob("*.tar.gz"), tmp_path)
    (tmp_path / "baskets.dat").write_text("1 2\n1 2 3\n")
    said = run("pairs", "baskets.dat", "--min-count", 2)
    assert "compiling" in said
    assert '"count":2' in said
