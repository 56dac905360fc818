"""What the tests of clusters install for themselves. It is kept under build/clusters for the next run."""

import fcntl
import shutil
import urllib.request
from collections.abc import Callable
from pathlib import Path

from tests.support.clusters import ROOT

INSTALLED = ROOT / "build/clusters"
_MAVEN_CENTRAL = "https://repo1.maven.org/maven2"


def installed(name: str, install: Callable[[Path], object]) -> Path:
    """The folder of that name, which `install` fills once, however many processes ask for it."""
    folder, done = INSTALLED / name, INSTALLED / f"{name}.done"
    INSTALLED.mkdir(parents=True, exist_ok=True)
    with (INSTALLED / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            done.touch()
    return folder


def jar(coordinates: str) -> Path:
    """One jar, "group:artifact:version[:classifier]", without its dependencies."""
    group, artifact, version, *classifier = coordinates.split(":")
    name = "-".join([artifact, version, *classifier]) + ".jar"
    address = f"{_MAVEN_CENTRAL}/{group.replace('.', '/')}/{artifact}/{version}/{name}"
    return (
        installed(name.removesuffix(".jar"), lambda folder: urllib.request.urlretrieve(address, folder / name)) / name
    )
