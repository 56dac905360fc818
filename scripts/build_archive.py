"""Pack Python, basketry, its dependencies and its compiled kernels for spark-submit: build_archive.py OUT.tar.gz

Executors then need nothing installed. Build it on their kind of Linux. It takes in the kernels of a wheel beside it,
which serve other CPU models too. A second argument names extras to include, as in dwave,symmetry.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAUNCHER = """#!/bin/sh
here=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd -P)
export PYTHONHOME="$here" PYTHONNOUSERSITE=1 LD_LIBRARY_PATH="$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$here/packages"
exec "$here/bin/python" "$@"
"""
AS_SITE_PACKAGES = "import os, site; site.addsitedir(os.path.dirname(__file__))\n"
"""Python reads no .pth file of a folder on PYTHONPATH, and setuptools supplies distutils through one."""


def copy_python(folder: Path) -> None:
    """The interpreter and its standard library, with a launcher that finds them wherever they are unpacked."""
    library = Path(sysconfig.get_path("stdlib"))
    unused = shutil.ignore_patterns("site-packages", "test", "idlelib", "config-*", "ensurepip", "*.opt-?.pyc")
    shutil.copytree(library, folder / sys.platlibdir / library.name, ignore=unused, ignore_dangling_symlinks=True)
    for name in ("bin", "lib"):
        (folder / name).mkdir(exist_ok=True)
    shutil.copy(Path(sys.executable).resolve(), folder / "bin/python")
    for shared in own_libraries([Path(sys.executable).resolve(), *library.glob("lib-dynload/*.so")]):
        shutil.copy(shared, folder / "lib")
    (folder / "python").write_text(LAUNCHER)
    (folder / "python").chmod(0o755)


def own_libraries(programs: list[Path]) -> set[Path]:
    """The shared libraries that came with this Python, such as its OpenSSL, and libpython. The system's are not."""
    listed = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=False).stdout
    home = Path(sys.base_prefix).resolve()
    needed = set(map(Path, re.findall(r"=> (/.*) \(0x", listed)))
    own = {path for path in needed if home != Path("/usr") and path.resolve().is_relative_to(home)}
    return own | {path for path in needed if path.name.startswith("libpython")}


def install(folder: Path, extras: str, wheels: Iterable[Path]) -> None:
    """Spark brings its own pyspark, whose Arrow functions need pandas. That of Spark 3.5 also imports distutils."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts", "--target", f"{folder}/packages"]
    wanted = [f"{ROOT}[{extras}]" if extras else str(ROOT), "pandas", "setuptools; python_version >= '3.12'"]
    subprocess.run([*pip, "--constraint", ROOT / "requirements.lock", *wanted], check=True)
    (folder / "packages/sitecustomize.py").write_text(AS_SITE_PACKAGES)
    # Kernels that this checkout has compiled are valid there too, since they are known by their source.
    for compiled in (ROOT / "lib").rglob("*.nbc"):
        if (target := folder / "packages" / compiled.relative_to(ROOT / "lib")).parent.exists():
            shutil.copy(compiled, target)
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as packed:
            packed.extractall(folder / "packages", [name for name in packed.namelist() if name.endswith(".nbc")])
    environment = {name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "PYTHONPATH")}
    subprocess.run([folder / "python", "-m", "basketry", "compile"], check=True, cwd=folder, env=environment)


def main(archive: Path, extras: str = "") -> None:
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        copy_python(Path(name))
        install(Path(name), extras, archive.parent.glob("basketry-*.whl"))
        with tarfile.open(archive, "w:gz", compresslevel=1) as packed:
            for entry in Path(name).iterdir():
                packed.add(entry, entry.name)
    print(f"{archive}: pass --archives {archive}#env --conf spark.pyspark.python=./env/python")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:3])
