"""`compress_cnf`: from a DIMACS file to a smaller one."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

import numpy as np

from basketry.cnf.rewriting import rewrite
from basketry.core.io.locations import Location
from basketry.core.io.sinks.endings import names_a_format
from basketry.core.io.sinks.replacing import replacing
from basketry.core.io.sinks.targets import place_for
from basketry.core.model.errors import InputError, first_line
from basketry.core.model.spelling import public
from basketry.solvers.sat.dimacs import parse_cnf, write_cnf
from basketry.solvers.sat.formula import Variables, clause_count

MAX_BYTES = 1 << 30

_TAG = "user.basketry.result"
_NO_TAGS = (OSError, AttributeError)
"""Object stores, some file systems and systems other than Linux have no extended attributes."""
_CODECS: dict[str, Any] = {
    ".gz": lambda stream, mode: gzip.GzipFile("", mode, 6, stream, mtime=0),
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}


class Size(NamedTuple):
    """`bytes` are those of the text, before any .gz, .bz2 or .xz."""

    variables: int
    clauses: int
    literals: int
    bytes: int


class Compression(NamedTuple):
    before: Size
    after: Size

    @property
    def saving(self) -> float:
        """The share of the literals that went."""
        return 1 - self.after.literals / self.before.literals if self.before.literals else 0.0


@public
def compress_cnf(source: str | os.PathLike[str], out: str | os.PathLike[str], overwrite: bool = False) -> Compression:
    """Rewrite a DIMACS file with new variables for the sets of literals that its clauses share.

    On the original variables the models stay the same. Unless literals and bytes both fall, `out` is a copy.

    >>> from pathlib import Path
    >>> _ = Path("in.cnf").write_text("p cnf 8 4\\n1 2 3 4 5 0\\n1 2 3 4 6 0\\n1 2 3 4 7 0\\n1 2 3 4 8 0\\n")
    >>> done = basketry.compress_cnf("in.cnf", "out.cnf")
    >>> done.before.literals, done.after.literals
    (20, 13)

    Args:
        source: The DIMACS file, which may be compressed.
        out: The DIMACS file to write; .gz, .bz2 and .xz are compressed.
        overwrite: Replace an earlier formula at `out`.
    """
    origin, target = Location.of(os.fspath(source)), place_for(os.fspath(out))
    _check_target(origin, target, overwrite)
    text = _read(origin, MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise InputError(f"{origin.uri} has more than {MAX_BYTES:,} bytes of text, which is the limit")
    cnf = parse_cnf(text, os.fspath(source))
    variables, draft = Variables(cnf.variables), io.BytesIO()
    clauses = rewrite(cnf.clauses, variables)
    write_cnf(draft, variables.used, clauses, cnf.comments)
    before, after = _size(cnf.variables, cnf.clauses, len(text)), _size(variables.used, clauses, draft.tell())
    smaller = after.literals < before.literals and after.bytes <= before.bytes
    written = draft.getvalue() if smaller else text
    if target.exists() and not _is_tagged(target) and _read(target, MAX_BYTES + 1) not in (b"", text, written):
        raise InputError(f"{target.uri} is not known as an earlier output, so it is never replaced: remove it yourself")
    with replacing(target) as raw, _decoded(raw, target, "wb") as stream:
        stream.write(written)
    with suppress(*_NO_TAGS):
        os.setxattr(target.uri, _TAG, _state(target))
    return Compression(before, after if smaller else before)


def _size(variables: int, clauses: np.ndarray, length: int) -> Size:
    return Size(variables, clause_count(clauses), int(np.count_nonzero(clauses)), length)


@contextmanager
def _decoded(raw: IO[bytes], location: Location, mode: str) -> Iterator[IO[bytes]]:
    codec = _CODECS.get(PurePosixPath(location.path).suffix.lower())
    with codec(raw, mode) if codec else raw as stream:
        yield stream


def _read(location: Location, most: int) -> bytes:
    if not location.info().is_file:
        raise InputError(f"{location.uri} {'is not a file' if location.exists() else 'does not exist'}")
    text = io.BytesIO()
    try:
        with (
            location.filesystem.open_input_stream(location.path, compression=None) as raw,
            _decoded(raw, location, "rb") as stream,
        ):
            while text.write(stream.read(min(most - text.tell(), 1 << 24))):
                pass
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot read {location.uri}: {first_line(error)}") from error
    return text.getvalue()


def _check_target(origin: Location, target: Location, overwrite: bool) -> None:
    if target == origin:
        raise InputError(f"{target.uri} is the input: write somewhere else")
    path = PurePosixPath(target.path.lower())
    plain = path.with_suffix("") if path.suffix in _CODECS else path
    if names_a_format(plain.name) and plain.suffix not in (".cnf", ".txt", ".dat"):
        raise InputError(f"{target.uri} names a format other than DIMACS: end it in .cnf, .cnf.gz, .cnf.bz2 or .cnf.xz")
    if not target.exists():
        return
    if not overwrite:
        raise InputError(f"{target.uri} exists: add --overwrite to replace it")


def _is_tagged(target: Location) -> bool:
    """An output may be a plain copy of its input, so only a tag outside its text can tell it from a user's formula."""
    with suppress(*_NO_TAGS):
        return os.getxattr(target.uri, _TAG) == _state(target)
    return False


def _state(target: Location) -> bytes:
    info = target.info()
    return f"{info.size} {info.mtime_ns}".encode()
