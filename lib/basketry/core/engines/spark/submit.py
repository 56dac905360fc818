"""The settings for spark-submit: a file of conf/spark/, fitted to the installed Spark and laid over its own defaults.

Given --properties-file, spark-submit ignores spark-defaults.conf, where a cluster keeps its catalog and its storage.
The Airflow DAG imports this module, and has none of basketry's dependencies but msgspec.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from basketry.core.engines.spark.versions import DELTA, SUPPORTED, WRITTEN_FOR, counterparts
from basketry.core.model.errors import InputError

PACKAGES, _EXTENSIONS = "spark.jars.packages", "spark.sql.extensions"
_LISTS = (PACKAGES, _EXTENSIONS, "spark.jars", "spark.files", "spark.archives", "spark.yarn.dist.archives")
_PROPERTY = re.compile(r"^[ \t]*(?![#!])((?:\\.|[^\s=:\\])+)[ \t]*[=:]?[ \t]*((?:\\\n|\\.|[^\n\\])*)", re.MULTILINE)
_RELEASE = re.compile(r"version (\d+\.\d+\.\S+).*Using Scala version (\d+\.\d+)", re.DOTALL)
_DEFAULTS = re.compile(r"Using properties file: (?!null$)(.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Installation:
    spark: str
    scala: str
    defaults: dict[str, str]
    """Its spark-defaults.conf."""


def installation(program: str) -> Installation:
    """Ask spark-submit itself, since on many clusters it is a wrapper that alone knows where Spark is."""
    try:
        said = subprocess.run(
            [program, "--verbose", "--version"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ).stdout
    except FileNotFoundError:
        raise InputError(f"{program} is not on PATH: add your cluster's, or install the 'spark' extra") from None
    release, defaults = _RELEASE.search(said), _DEFAULTS.search(said)
    spark, scala = release.groups() if release else WRITTEN_FOR  # Then the settings go as they are written.
    return Installation(spark, scala, read_properties(Path(defaults[1])) if defaults else {})


def read_properties(path: Path) -> dict[str, str]:
    """Java's format. Escapes are left as they are, since the values are only written out again."""
    try:
        text = path.read_text(encoding="utf-8")
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read the Spark settings in {path}: {getattr(error, 'strerror', error)}") from None
    return {name: re.sub(r"\\\n[ \t]*", "", value).strip() for name, value in _PROPERTY.findall(text)}


def fitted(settings: dict[str, str], installed: Installation, packages: Sequence[str] = ()) -> dict[str, str]:
    """What to add to the installation's defaults. Lists extend its lists, and a Delta of its own is left to serve."""
    swaps = counterparts(installed.spark, installed.scala)
    lists = {name: _entries(settings.get(name, "")) for name in _LISTS}
    if DELTA[_EXTENSIONS] in installed.defaults.get(_EXTENSIONS, ""):
        settings = {name: value for name, value in settings.items() if DELTA.get(name) != value}
        lists[_EXTENSIONS] = [name for name in lists[_EXTENSIONS] if name != DELTA[_EXTENSIONS]]
        lists[PACKAGES] = [jar for jar in lists[PACKAGES] if not jar.startswith("io.delta:delta-spark")]
    lists[PACKAGES] += packages
    if unknown := next((jar for jar in lists[PACKAGES] if swaps.get(jar, jar) is None), None):
        raise InputError(f"{unknown} does not suit Spark {installed.spark}: use {SUPPORTED}, or name the right jar")
    result = {name: swaps.get(value) or value for name, value in settings.items() if name not in _LISTS}
    for name, entries in lists.items():
        if entries:
            joined = [*_entries(installed.defaults.get(name, "")), *(swaps.get(entry) or entry for entry in entries)]
            result[name] = ",".join(dict.fromkeys(joined))
    return result


def as_text(settings: dict[str, str]) -> str:
    return "".join(f"{name}={value}\n" for name, value in settings.items())


@contextmanager
def properties_file(settings: dict[str, str]) -> Iterator[str]:
    """A file that only this user can read, since on a command line any secret among the settings would be seen."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="basketry-", suffix=".properties") as file:
        file.write(as_text(settings))
        file.flush()
        yield file.name


def _entries(value: str) -> list[str]:
    return [entry.strip() for entry in value.split(",") if entry.strip()]
