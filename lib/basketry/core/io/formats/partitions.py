"""The columns that `key=value` folders give their files."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from urllib.parse import unquote

import pyarrow as pa

from basketry.core.io.columns import Names
from basketry.core.io.listing import File
from basketry.core.model.schemas import texts

_TYPES = (pa.int64(), pa.date32(), pa.timestamp("s"))


def of_file(file: File) -> dict[str, str | None]:
    """Its folders' values, under their keys in lower case."""
    return {key.casefold(): value for key, value in _pairs(file.folders)}


def schema(files: Sequence[File], own: Sequence[str], typed: bool) -> pa.Schema:
    """The keys that are not among the files' `own` columns.

    If `typed`, a key holds numbers or dates where those would be spelt just as its values are: `01` stays text.
    """
    keys: dict[str, tuple[str, set[str | None]]] = {}
    for folders in dict.fromkeys(file.folders for file in files):
        for key, value in _pairs(folders):
            keys.setdefault(key.casefold(), (key, set()))[1].add(value)
    names = Names(own)
    return pa.schema(
        [(key, _type(list(values)) if typed else pa.string()) for key, values in keys.values() if not names.places(key)]
    )


def column(files: Sequence[File], field: pa.Field) -> pa.Array:
    """One key's value for each file."""
    return texts([of_file(file).get(field.name.casefold()) for file in files]).cast(field.type)


@cache
def _pairs(folders: tuple[str, ...]) -> list[tuple[str, str | None]]:
    parts = (folder.partition("=") for folder in folders)
    return [
        (unquote(key), None if value in ("", "__HIVE_DEFAULT_PARTITION__") else unquote(value))
        for key, sign, value in parts
        if key and sign
    ]


def _type(values: list[str | None]) -> pa.DataType:
    cells = texts(values)
    for kind in _TYPES if cells.null_count < len(cells) else ():
        with suppress(pa.ArrowInvalid):
            if cells.cast(kind).cast(pa.string()) == cells:
                return pa.timestamp("us") if pa.types.is_timestamp(kind) else kind
    return pa.string()
