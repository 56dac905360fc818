"""Every input format. Nothing here may import a heavy library: `--help` lists the formats."""

from posixpath import splitext
from typing import NamedTuple

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}


class Format(NamedTuple):
    endings: tuple[str, ...]
    table: str
    """The module of `formats`, and the class in it, that reads the files as a table."""
    lines: bool = False
    """Whether a file can be read with a basket on each line."""


FORMATS = {
    "parquet": Format((".parquet", ".pq", ".parq"), "parquet.ParquetTable"),
    "delta": Format((), "typed.StoredInput"),
    "iceberg": Format((), "typed.StoredInput"),
    "csv": Format((".csv", ".tsv"), "delimited.DelimitedTable", lines=True),
    "jsonl": Format((".jsonl", ".ndjson", ".json"), "jsonl.JsonTable"),
    "dat": Format((".dat", ".txt", ".hgr", ".arff"), "delimited.DelimitedTable", lines=True),
    "excel": Format((".xlsx", ".xlsm", ".xls", ".ods"), "delimited.DelimitedTable", lines=True),
}
ANY_TABLE = "table"
"""Stands for the format of a table that says for itself what it is, as one in a catalog does."""
STORED = ("delta", "iceberg", ANY_TABLE)
_BY_ENDING = {ending: name for name, entry in FORMATS.items() for ending in entry.endings}


def format_of(name: str) -> str | None:
    stem, ending = splitext(name.lower())
    return _BY_ENDING.get(splitext(stem)[1] if ending in COMPRESSIONS else ending)
