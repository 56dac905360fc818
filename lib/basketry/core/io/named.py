"""Tables that options name, such as `--rules` and `--labels`, with the engine that reaches each."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

import msgspec

from basketry.core.engines import as_spark, open_engine
from basketry.core.io.listing import Listing, list_input
from basketry.core.io.table_names import is_table_name
from basketry.core.model.engine import Engine
from basketry.core.model.errors import InputError
from basketry.core.model.options import Options, Setup

T = TypeVar("T")
Group = TypeVar("Group", bound=Options)


class NamedTable:
    """What the driver has read of it travels with it, since a worker has neither the session nor the driver's disk."""

    def __init__(self, source: Any, engine: Engine | None = None) -> None:
        self._source, self.engine = source, engine
        self._kept: Any = None

    @staticmethod
    def of(source: Any) -> NamedTable:
        return source if isinstance(source, NamedTable) else NamedTable(source)

    def found(self, kind: str | None = None) -> Listing | Any:
        """A listing in place of a path or a name. The driver can read it by itself."""
        if not isinstance(self._source, str | os.PathLike):
            return self._source
        listing = list_input(os.fspath(self._source), kind, self.engine)
        if listing.format != "delta" or not self.engine or self.engine.name != "spark" or listing.root.spark:
            return listing
        from basketry.core.io.stored.opening import open_stored

        return replace(listing, root=open_stored(listing.root, engine=self.engine).location)

    def once(self, read: Callable[[], T]) -> T:
        self._kept = self._kept or read()
        kept: T = self._kept
        return kept

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"engine": None}


def implied(setup: Setup, places: Iterable[Any], output: str | None = None) -> Setup:
    """`table:NAME` asks for Spark, unless the local engine was asked for: that reads it through pyiceberg."""
    if setup.engine == "local" and is_table_name(output):
        raise InputError(f"only Spark writes to a catalog, so {output} does not go with --engine local")
    if setup.engine is None and any(map(is_table_name, [*places, output])):
        return msgspec.structs.replace(setup, engine="spark")
    return setup


def engine_of_run(setup: Setup, source: Any, reading: Options, output: str | None, tables: Iterable[str]) -> Engine:
    """The engine for a run that reads this input and these other tables, and writes there."""
    places = (source, *reading.tables().values(), *tables)
    return open_engine(implied(setup, places, output), source, (*places, output))


def engine_for(source: Any, engine: Engine, setup: Setup) -> Engine:
    """Baskets that were read locally by default may later be asked a question that names one of Spark's tables."""
    return as_spark(engine, [source]) if is_table_name(source) and setup.engine != "local" else engine


def with_engine(options: Group, engine: Engine, setup: Setup) -> Group:
    """The options, with a `NamedTable` for each path, name and date of a table."""
    given = {name: value for name, value in options.given().items() if options.fields()[name].metavar == "TABLE"}
    if not given:
        return options
    from basketry.core.io.finished import Snapshot

    tables = {name: value for name, value in given.items() if isinstance(value, str | Snapshot)}
    named = {name: NamedTable(value, engine_for(value, engine, setup)) for name, value in tables.items()}
    return msgspec.structs.replace(options, **named)
