"""Python environments with other versions of Spark and of the libraries. Each runs this checkout, and its kernels."""

import os
import sys
import sysconfig
import tomllib
from pathlib import Path

from tests.clusters.support import installed, made_from
from tests.support.clusters import ROOT, finished

OLDEST_PYTHON = "3.11"
_UV = [sys.executable, "-m", "uv", "--quiet"]


def lowest() -> Path:
    """Python, every dependency and every extra at its declared lower bound. Connect's would raise that of Spark."""

    def install(folder):
        extras = [f"--extra={name}" for name in declared() if name not in ("", "connect")]
        _environment(folder, OLDEST_PYTHON, ["--resolution", "lowest-direct", "-r", ROOT / "pyproject.toml", *extras])
        finished([*_UV, "pip", "install", "--python", folder, "--no-deps", "--editable", ROOT])

    return made_from("lowest", [ROOT / "pyproject.toml"], install)


def with_spark(version: str) -> Path:
    """That pyspark, in front of the packages that the tests themselves run with."""
    wanted = ["--no-deps", f"pyspark=={version}"]
    ours = sysconfig.get_path("purelib")
    return installed(f"spark-{version}", lambda folder: _environment(folder, sys.executable, wanted, ours), sys.version)


def declared() -> dict[str, list[str]]:
    """The requirements of each extra, and under "" those of the core."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return {"": project["dependencies"], **project["optional-dependencies"]}


def activated(folder: Path) -> dict[str, str]:
    """The variables of a shell in which that environment is active. Spark before 4.2 does not run on Java 25."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PYSPARK_", "SPARK_HOME"))}
    java = next(Path("/usr/lib/jvm").glob("java-17-*"), None)
    assert java, "the older lines of Spark need Java 17: install openjdk-17-jre-headless"
    return kept | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}", "JAVA_HOME": str(java)}


def _environment(folder, python, wanted, *more_packages):
    finished([*_UV, "venv", "--no-project", "--python", python, folder])
    finished([*_UV, "pip", "install", "--python", folder, *wanted])
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "checkout.pth").write_text("\n".join([str(ROOT / "lib"), *more_packages]))
