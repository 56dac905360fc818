"""`table:NAME`: a table, a view or a schema of a catalog, where a path could stand."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn, cast

from basketry.core.io.locations import TABLE, Location
from basketry.core.model.errors import InputError

if TYPE_CHECKING:
    from basketry.core.engines.spark.engine import SparkEngine
    from basketry.core.model.engine import Engine

_PART = r"`(?:[^`]|``)+`|[^.`]+"
_NAME = re.compile(rf"(?:{_PART})(?:\.(?:{_PART}))*")
UNQUOTABLE = re.compile(r"\$\{|[\x00-\x1f\x7f]")
"""Spark puts a variable's value in place of `${name}` even between quotes."""


@dataclass(frozen=True)
class TableName(Location):
    """A name in the catalog of the `spark` session or, without one, of pyiceberg. All spellings of it are equal."""

    parts: tuple[str, ...] = field(default=(), compare=False)
    """As they were written."""
    current: tuple[str, ...] = field(default=(), compare=False)
    """The session's current catalog and schema."""

    @staticmethod
    def of(text: str, engine: Engine | None = None) -> TableName:
        parts = parts_of(text.removeprefix(TABLE))
        if not engine or engine.name != "spark":
            return TableName(TABLE, "").named(parts)
        from basketry.core.engines.spark.errors import translated

        spark = cast("SparkEngine", engine)
        with translated():
            catalog, schema = spark.session.catalog.currentCatalog(), spark.session.catalog.currentDatabase()
        return TableName(TABLE, "", spark, (), (catalog, *(parts_of(schema) if schema else ()))).named(parts)

    def named(self, parts: tuple[str, ...]) -> TableName:
        """Another name in the same session."""
        whole = [part.casefold() for part in (parts if len(parts) > 1 else (*self.current, *parts))]
        if self.current and whole[0] == self.current[0].casefold():
            del whole[0]
        return TableName(TABLE, spelt(whole), self.spark, parts, self.current)

    @property
    def uri(self) -> str:
        return TABLE + spelt(self.parts)

    @property
    def quoted(self) -> str:
        """For Spark's SQL."""
        return ".".join(map(quoted, self.parts))

    @property
    def schema(self) -> TableName:
        return self.named(self.parts[:-1] or self.current)

    @property
    def filesystem(self) -> NoReturn:
        raise InputError(f"{self.uri} names a table of a catalog, but a file is needed here")

    def __truediv__(self, name: str) -> TableName:
        return self.named((*self.parts, name))

    def __reduce__(self) -> tuple[Any, ...]:
        return TableName, (self.scheme, self.path, None, self.parts, self.current)


def is_table_name(source: Any) -> bool:
    return isinstance(source, str) and source.startswith(TABLE)


def locate(text: str, engine: Engine | None = None) -> Location:
    """A path or a table's name, as that engine reaches it."""
    return TableName.of(text, engine) if is_table_name(text) else Location.of(text, engine)


def member(place: str, name: str) -> str:
    """The table of that name in a folder or a schema."""
    return f"{place}.{spelt([name])}" if is_table_name(place) else f"{place.rstrip('/')}/{name}"


def folder_and_name(table: Location) -> tuple[Location, str]:
    """The folder or schema that holds a table, and its name there."""
    if isinstance(table, TableName):
        return table.schema, table.parts[-1].casefold()
    folder, _, name = table.path.rpartition("/")
    return table.at(folder), name


def parts_of(name: str) -> tuple[str, ...]:
    if not _NAME.fullmatch(name) or UNQUOTABLE.search(name):
        raise InputError(
            f"{TABLE + name!r} is no name of a table: write {TABLE}TABLE, {TABLE}SCHEMA.TABLE or "
            f"{TABLE}CATALOG.SCHEMA.TABLE, with backticks around a part that has a dot"
        )
    return tuple(part[1:-1].replace("``", "`") if part[0] == "`" else part for part in re.findall(_PART, name))


def spelt(parts: Iterable[str]) -> str:
    return ".".join(quoted(part) if re.search("[.`]", part) else part for part in parts)


def quoted(part: str) -> str:
    return "`" + part.replace("`", "``") + "`"
