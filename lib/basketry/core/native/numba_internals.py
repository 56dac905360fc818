"""All that relies on numba's private interfaces: look here first when a new numba breaks the kernels.

Most of it decides where compiled kernels are kept, and when they are stale.
"""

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

import numpy as np
from numba.core import caching, config, event
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.registry import cpu_target

_settings: Any = config

CHECKED = bool(_settings.BOUNDSCHECK)
"""Whether NUMBA_BOUNDSCHECK is set, which extends here to pointers and vectors."""
_MODE = "checked" if CHECKED else ""


def cpu_has(feature: str) -> bool:
    """Of the CPU that kernels are compiled for, in LLVM's spelling."""
    return f"+{feature}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


def array_extent(context: Any, builder: Any, kind: Any, array: Any) -> tuple[Any, Any]:
    """Code for the address of an array's first element, and for the number of them."""
    fields = context.make_array(kind)(context, builder, array)
    return fields.data, fields.nitems


def raise_out_of_bounds(context: Any, builder: Any) -> None:
    """Code that leaves the kernel with an IndexError."""
    message = f"access out of bounds in {context.fndesc.modname}.{context.fndesc.qualname}"
    context.call_conv.return_user_exc(builder, IndexError, (message,))


class _WithCallees(caching._SourceFileBackedLocatorMixin):
    """numba looks at a kernel's own file alone, so after an upgrade it would keep old code inlined from another."""

    _py_file: str

    def __init__(self, function: Any, file: str) -> None:
        super().__init__(function, file)  # type: ignore[call-arg]
        self._module = function.__module__

    def get_cache_path(self) -> str:
        """numba's own key does not tell checked code from unchecked."""
        folder: str = super().get_cache_path()  # type: ignore[misc]
        return str(Path(folder, _MODE))

    def get_source_stamp(self) -> Any:
        return _stamp(self._module)

    def get_disambiguator(self) -> str:
        """An old index is never opened: it may name a class that has since moved, and numba unpickles it first."""
        return f"{super().get_disambiguator()}-{_stamp(self._module)}"


class Chosen(_WithCallees, caching.UserProvidedCacheLocator):
    """NUMBA_CACHE_DIR."""


class Installed(_WithCallees, caching.InTreeCacheLocator):
    """Beside the source."""


class Home(_WithCallees, caching.UserWideCacheLocator):
    """The user's cache folder."""


class Temporary(Home):
    """For a read-only install and home. The cache holds code, so the folder must be this user's alone."""

    def get_cache_path(self) -> str:
        subpath = self.get_suitable_cache_subpath(self._py_file)
        return str(_private_folder() / subpath / _MODE)


@contextmanager
def our_locators() -> Iterator[None]:
    """The setting is the whole process's, so it holds only while one of our kernels is declared."""
    before = _settings.CACHE_LOCATOR_CLASSES
    _settings.CACHE_LOCATOR_CLASSES = ",".join(
        f"{__name__}.{kind.__name__}" for kind in (Chosen, Installed, Home, Temporary)
    )
    try:
        yield
    finally:
        _settings.CACHE_LOCATOR_CLASSES = before


@cache
def _stamp(module: str) -> str:
    digests = [_digest(name) for name in sorted(_inlined_from(module, set()))]
    return f"{zlib.crc32(repr(digests).encode()):08x}"


def _inlined_from(module: str, found: set[str]) -> set[str]:
    found.add(module)
    for value in list(vars(sys.modules[module]).values()):
        name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
        inlined = isinstance(value, ModuleType | Dispatcher | _Intrinsic) or name.startswith(__package__)
        if inlined and name.startswith("basketry.") and name not in found:
            _inlined_from(name, found)
    return found


@cache
def _digest(module: str) -> int:
    """Of a module's source, and of the numbers that it has imported, which are compiled in as constants."""
    names = vars(sys.modules[module])
    numbers = [value for name, value in names.items() if name.isupper() and isinstance(value, int | float | np.number)]
    return zlib.crc32(Path(names["__file__"]).read_bytes() + " ".join(map(str, numbers)).encode())


@cache
def _remove_stale(folder: str, module: str) -> None:
    """Remove the module's older kernels, and those of modules that are gone from beside it.

    No lock is needed: numba reads a file whole, and compiles afresh if it is missing.
    """
    source = Path(sys.modules[module].__file__ or "")
    for path in Path(folder).glob("*.nb[ci]"):
        owner = source.with_stem(path.name.partition(".")[0])
        if f"-{_stamp(module)}." not in path.name if owner == source else not owner.exists():
            with suppress(OSError):
                path.unlink()


@cache
def _private_folder() -> Path:
    folder = Path(tempfile.gettempdir(), f"basketry-kernels-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    status = folder.lstat()
    return folder if status.st_uid == os.getuid() and not status.st_mode & 0o077 else Path(tempfile.mkdtemp())


class _OnCompiling(event.Listener):
    said = False

    def on_start(self, compiling: Any) -> None:
        dispatcher = compiling.data["dispatcher"]
        module = dispatcher.py_func.__module__ or ""
        if not module.startswith("basketry."):
            return
        if not self.said:
            self.said = True
            print("compiling kernels for this CPU; later runs reuse them", file=sys.stderr, flush=True)
        if folder := dispatcher.stats.cache_path:
            _remove_stale(folder, module)

    def on_end(self, compiled: Any) -> None:
        pass


event.register("numba:compile", _OnCompiling())
