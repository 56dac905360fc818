"""Build the source archive, and a wheel that holds compiled kernels: build_wheel.py FOLDER [LEVEL...]

The kernels are compiled for each of the named CPU levels, or for all. This machine need not be able to run them.
"""

import os
import pickle
import platform
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from basketry.core.native.cpus import LEVELS
from basketry.core.native.kernel_cache import SHIPPED
from basketry.warmup import compile_kernels, specialisations

ROOT = Path(__file__).resolve().parents[1]
COMPILE = """
import pickle, pkgutil, sys
for name, types in pickle.load(sys.stdin.buffer):
    pkgutil.resolve_name(name).compile(types)
"""


def compile_for(wanted: bytes, shipped: Path, level: str) -> None:
    """In a process of its own, since numba settles on one CPU as it starts."""
    cpu = LEVELS[level]
    with tempfile.TemporaryDirectory() as cache:
        target = {"NUMBA_CPU_NAME": cpu.name, "NUMBA_CPU_FEATURES": ",".join(f"+{name}" for name in cpu.features)}
        environment = os.environ | target | {"NUMBA_CACHE_DIR": cache}
        subprocess.run([sys.executable, "-c", COMPILE], input=wanted, env=environment, check=True)
        for compiled in Path(cache).rglob("*.nbc"):
            shutil.copy(compiled, shipped)


def build(kind: str, source: Path, folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "uv", "build", "--quiet", kind, source, "--out-dir", folder], check=True)


def main(folder: Path, levels: list[str]) -> None:
    compile_kernels()
    build("--sdist", ROOT, folder)
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        source = Path(name)
        shutil.copytree(ROOT / "lib", source / "lib", ignore=shutil.ignore_patterns("__pycache__"))
        for file in ("pyproject.toml", "README.md"):
            shutil.copy(ROOT / file, source)
        (shipped := source / SHIPPED.relative_to(ROOT)).mkdir()
        list(pool.map(partial(compile_for, pickle.dumps(specialisations()), shipped), levels))
        build("--wheel", source, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:] or list(LEVELS if platform.machine() == "x86_64" else ()))
