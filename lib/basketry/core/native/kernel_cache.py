"""Where compiled kernels are kept, and when they are stale. A file's name says all that went into it."""

import hashlib
import os
import sys
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np

from basketry.core.native.cpus import Cpu, levels_within

SHIPPED = Path(__file__).with_name("compiled")
"""The kernels that came in the wheel."""


class Key(NamedTuple):
    module: str
    function: str
    variant: str
    """The types of the arguments, and the compiler with its settings."""
    cpu: Cpu
    checked: bool
    """Kernels with bounds checks have another stamp, so they get a subfolder, where they replace no others."""

    def file_name(self) -> str:
        digest = hashlib.sha256(repr((self.variant, self.cpu.name, sorted(self.cpu.features))).encode()).hexdigest()
        return f"{self.module}.{self.function}-{stamp(self.module)}-{digest[:16]}.nbc"


def load(key: Key) -> bytes | None:
    for path in _candidates(key):
        with suppress(OSError):
            return path.read_bytes()
    return None


def store(key: Key, code: bytes) -> None:
    """In the first folder that takes it. No lock is needed: a file appears whole, and a missing one is compiled."""
    for folder in _folders(key):
        draft = folder / f"{uuid.uuid4().hex}.draft"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(code)
            draft.replace(folder / key.file_name())
        except OSError:
            with suppress(OSError):
                draft.unlink()
        else:
            _remove_stale(folder, key.module)
            return


def _candidates(key: Key) -> Iterator[Path]:
    if SHIPPED.is_dir() and not key.checked:
        yield from (SHIPPED / key._replace(cpu=level).file_name() for level in levels_within(key.cpu))
    yield from (folder / key.file_name() for folder in _folders(key))


def _folders(key: Key) -> Iterator[Path]:
    return (place / "checked" if key.checked else place for place in _places(key.module))


def _places(module: str) -> Iterator[Path]:
    beside = _source(module).parent
    own = f"{beside.name}-{zlib.crc32(bytes(beside)):08x}"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, own)
        return
    yield beside / "__pycache__"
    with suppress(RuntimeError):  # A container's user may have no home.
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "basketry", own)
    with suppress(OSError):
        yield _private_folder() / own


@cache
def _private_folder() -> Path:
    """For a read-only install and home. The cache holds code, so the folder must be this user's alone."""
    folder = Path(tempfile.gettempdir(), f"basketry-kernels-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    status = folder.lstat()
    return folder if status.st_uid == os.getuid() and not status.st_mode & 0o077 else Path(tempfile.mkdtemp())


@cache
def _remove_stale(folder: Path, module: str) -> None:
    """Remove the module's older kernels, and those of modules that are gone from beside it."""
    source = _source(module)
    for path in folder.glob("*.*-*.nb[ci]"):
        owner = source.with_stem(path.name.partition("-")[0].split(".")[-2])
        if f"-{stamp(module)}-" not in path.name if owner == source else not owner.exists():
            with suppress(OSError):
                path.unlink()


def _source(module: str) -> Path:
    return Path(sys.modules[module].__file__ or "").absolute()


@cache
def stamp(module: str) -> str:
    """A digest of the source of a module's kernels, as it was when first asked for."""
    digests = [_digest(name) for name in sorted(_inlined_from(module, set()))]
    return f"{zlib.crc32(repr(digests).encode()):08x}"


def _inlined_from(module: str, found: set[str]) -> set[str]:
    found.add(module)
    for value in list(vars(sys.modules[module]).values()):
        name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
        compiled = type(value).__module__.startswith("numba")
        inlined = compiled or isinstance(value, ModuleType) or name.startswith(__package__)
        if inlined and name.startswith("basketry.") and name not in {*found, __name__, Cpu.__module__}:
            _inlined_from(name, found)
    return found


@cache
def _digest(module: str) -> int:
    """Of a module's source, and of the numbers that it has imported, which are compiled in as constants."""
    names = vars(sys.modules[module])
    numbers = [value for name, value in names.items() if name.isupper() and isinstance(value, int | float | np.number)]
    return zlib.crc32(_source(module).read_bytes() + " ".join(map(str, numbers)).encode())
