"""What the tests of clusters install for themselves. It is kept under build/clusters for the next run."""

import fcntl
import hashlib
import shutil
import sys
import urllib.request
from collections.abc import Callable, Iterable
from pathlib import Path

from tests.support.clusters import ROOT, finished

INSTALLED = ROOT / "build/clusters"
_MAVEN_CENTRAL = "https://repo1.maven.org/maven2"


def installed(name: str, install: Callable[[Path], object], edition: str = "") -> Path:
    """The folder of that name, which `install` fills once, however many processes ask for it."""
    folder, done = INSTALLED / name, INSTALLED / f"{name}.done"
    INSTALLED.mkdir(parents=True, exist_ok=True)
    with (INSTALLED / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists() or done.read_text() != edition:
            done.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            done.write_text(edition)
    return folder


def made_from(name: str, sources: Iterable[Path], install: Callable[[Path], object]) -> Path:
    """Like `installed`, but made afresh whenever one of those files has changed."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()
    return installed(name, install, digest)


def built_archive() -> Path:
    """What `make archive` builds."""
    script, name = ROOT / "scripts/build_archive.py", "basketry-env.tar.gz"
    sources = [script, ROOT / "requirements.lock", *(ROOT / "lib").rglob("*.py")]
    return made_from("archive", sources, lambda folder: finished([sys.executable, script, folder / name])) / name


def jar(coordinates: str) -> Path:
    """One jar, "group:artifact:version[:classifier]", without its dependencies."""
    group, artifact, version, *classifier = coordinates.split(":")
    name = "-".join([artifact, version, *classifier]) + ".jar"
    address = f"{_MAVEN_CENTRAL}/{group.replace('.', '/')}/{artifact}/{version}/{name}"
    return (
        installed(name.removesuffix(".jar"), lambda folder: urllib.request.urlretrieve(address, folder / name)) / name
    )
