"""Pipeline files and their tables, for tests."""

import json
from datetime import date

import pyarrow as pa
from deltalake import DeltaTable
from pyarrow import parquet

from tests.support.baskets import baskets_of

SECTIONS = {
    "pairs": {"min_count": 2},
    "top": {"size": 2, "sampler": "anneal"},
    "itemsets": {"min_count": 2, "solver": "cdcl"},
    "transversals": {"sample": 3, "method": "local-search"},
}
DAYS = {1: "abc*3 bd*2 cde", 2: "ab*2 ce*4 ade"}


def write_conf(path, source, output, sections=SECTIONS, **reading):
    tables = {"input": {"path": str(source), **reading}, "output": {"path": str(output)}, **sections}
    lines = [
        f"[{name}]\n" + "".join(f"{key} = {json.dumps(v)}\n" for key, v in keys.items())
        for name, keys in tables.items()
    ]
    path.write_text("\n".join(lines))
    return path


def write_day(lake, day, spec):
    folder = lake / f"day={date(2026, 1, day)}"
    folder.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pa.table({"items": baskets_of(spec)}), folder / "part.parquet")


def small_shop(folder, output="gold", sections=SECTIONS):
    """A lake of two days, and a pipeline that takes one at a time."""
    if not (folder / "lake").exists():
        for day, spec in DAYS.items():
            write_day(folder / "lake", day, spec)
    return write_conf(folder / f"{output}.toml", folder / "lake", folder / output, sections, date_column="day")


def rows_of(path, version=None, **options):
    return sorted(pa.table(DeltaTable(path, version, **options).scan()).to_pylist(), key=repr)


def tables_of(output, names=SECTIONS):
    return {name: rows_of(f"{output}/{name}") for name in names}
