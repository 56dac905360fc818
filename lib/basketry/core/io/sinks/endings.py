"""What the ending of an output's name asks for."""

from posixpath import splitext
from typing import Literal, NamedTuple

from basketry.core.io.registry import COMPRESSIONS
from basketry.core.model.errors import InputError

Kind = Literal["parquet", "csv", "tsv", "jsonl", "json"]

_KINDS: dict[str, Kind] = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
}
_NOT_WRITTEN = (
    ".7z .arff .arrow .arrows .avro .bin .br .cnf .dat .db .doc .docx .dta .duckdb .feather .h5 .hdf .hdf5 .htm .html"
    " .ipc .jpeg .jpg .log .lzma .mat .md .npy .npz .numbers .ods .orc .parq .pdf .pickle .pkl .png .pqt .psv .rar"
    " .rda .rdata .rds .sas7bdat .sav .snappy .sql .sqlite .sqlite3 .svg .tab .tar .text .tgz .toml .txt .xls .xlsb"
    " .xlsm .xlsx .xml .xz .yaml .yml .zip .gzip .bzip2 .zstd"
)


class FileFormat(NamedTuple):
    kind: Kind
    compression: str | None = None


def names_a_format(name: str) -> bool:
    return splitext(name.lower())[1] in (*_KINDS, *COMPRESSIONS, *_NOT_WRITTEN.split())


def file_format(name: str) -> FileFormat | None:
    """None for a name that claims no format, such as `gold` or `gold.v2`."""
    if not names_a_format(name):
        return None
    stem, ending = splitext(name.lower())
    compression = COMPRESSIONS.get(ending)
    kind = _KINDS.get(splitext(stem)[1] if compression else ending)
    if kind is None or (kind == "parquet" and compression):
        raise InputError(
            f"{name} names a format that basketry does not write: end it in .parquet, or in .csv, .tsv, .jsonl or "
            ".json (and then .gz, if you like), or in / for a Delta table"
        )
    return FileFormat(kind, compression)
