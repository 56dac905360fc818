"""Where compiled kernels are kept, when they are stale, and the line that says that they are being compiled."""

import os
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from numba.core import caching, config, event
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic


class _WithCallees(caching._SourceFileBackedLocatorMixin):
    """numba looks at a kernel's own file alone, so after an upgrade it would keep old code inlined from another."""

    _py_file: str

    def __init__(self, function: Any, file: str) -> None:
        super().__init__(function, file)  # type: ignore[call-arg]
        self._module = function.__module__

    def get_source_stamp(self) -> Any:
        return tuple(map(_digest, sorted(_inlined_from(self._module, {"basketry.core.native.jit"}))))

    def get_disambiguator(self) -> str:
        """An old index is never opened: it may name a class that has since moved, and numba unpickles it first."""
        return f"{super().get_disambiguator()}-{zlib.crc32(repr(self.get_source_stamp()).encode()):x}"


class Chosen(_WithCallees, caching.UserProvidedCacheLocator):
    """NUMBA_CACHE_DIR."""


class Installed(_WithCallees, caching.InTreeCacheLocator):
    """Beside the source."""


class Home(_WithCallees, caching.UserWideCacheLocator):
    """The user's cache folder."""


class Temporary(Home):
    """For a read-only install and home. The cache holds code, so the folder must be this user's alone."""

    def get_cache_path(self) -> str:
        return str(_private_folder() / Path(super().get_cache_path()).name)


@contextmanager
def our_locators() -> Iterator[None]:
    """The setting is the whole process's, so it holds only while one of our kernels is declared."""
    settings: Any = config
    before = settings.CACHE_LOCATOR_CLASSES
    settings.CACHE_LOCATOR_CLASSES = ",".join(
        f"{__name__}.{kind.__name__}" for kind in (Chosen, Installed, Home, Temporary)
    )
    try:
        yield
    finally:
        settings.CACHE_LOCATOR_CLASSES = before


def _inlined_from(module: str, found: set[str]) -> set[str]:
    found.add(module)
    for value in list(vars(sys.modules[module]).values()):
        compiled = isinstance(value, Dispatcher | _Intrinsic)
        name = value.__name__ if isinstance(value, ModuleType) else value.__module__ if compiled else ""
        if name.startswith("basketry.") and name not in found:
            _inlined_from(name, found)
    return found


@cache
def _digest(module: str) -> int:
    return zlib.crc32(Path(sys.modules[module].__file__ or "").read_bytes())


@cache
def _private_folder() -> Path:
    folder = Path(tempfile.gettempdir(), f"basketry-kernels-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    status = folder.lstat()
    return folder if status.st_uid == os.getuid() and not status.st_mode & 0o077 else Path(tempfile.mkdtemp())


class _Notice(event.Listener):
    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].py_func.__module__.startswith("basketry."):
            self.said = True
            print("compiling kernels for this CPU; later runs reuse them", file=sys.stderr, flush=True)

    def on_end(self, compiled: Any) -> None:
        pass


event.register("numba:compile", _Notice())
