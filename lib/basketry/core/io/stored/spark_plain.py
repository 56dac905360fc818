"""A Hive table or a view. It keeps no log, so nothing tells whether its rows have changed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from urllib.parse import unquote

from pyspark.sql import DataFrame

from basketry.core.io.locations import Location
from basketry.core.io.stored import catalog
from basketry.core.io.stored.commits import FORMAT_KEY, NOTE_PROPERTY, UNCOUNTED, Written
from basketry.core.io.stored.spark_table import SparkTable
from basketry.core.io.table_names import parts_of
from basketry.core.model.errors import BasketryError

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class SparkPlain(SparkTable):
    version, version_name = 0, None

    @property
    def format_version(self) -> int | None:
        return int(self._properties.get(FORMAT_KEY, 0)) or None

    def at(self, version: int) -> SparkPlain:
        return self

    def history(self) -> Iterator[Written]:
        """The write that made it, if that was ours."""
        commit = self._properties.get(NOTE_PROPERTY)
        yield Written(0, UNCOUNTED, {"basketry": commit} if commit else {}, creates=True)

    def partition_values(self, keys: Sequence[str], tests: Sequence[str] = ()) -> list[dict[str, str | None]]:
        try:
            rows = catalog.query(self._engine, f"SHOW PARTITIONS {self._name.quoted}", "list a table's partitions")
        except BasketryError:  # The catalog does not keep the partitions of every table.
            return []
        folders = ((folder.partition("=") for folder in row[0].split("/")) for row in rows)
        found = ({unquote(k).casefold(): unquote(v) for k, _, v in own if v != _NO_VALUE} for own in folders)
        return [{key: values.get(key.casefold()) for key in keys} for values in found]

    @property
    def _pinned(self) -> DataFrame | None:
        return None

    @cached_property
    def _properties(self) -> dict[str, str]:
        return catalog.properties(self._name)


class SparkView(SparkPlain):
    @property
    def format_version(self) -> None:
        return None

    def places(self) -> list[Location]:
        """The tables that its plan names, and their folders. The condition spares Spark listing their files."""
        statement = f"EXPLAIN EXTENDED SELECT * FROM {self._name.quoted} WHERE false"
        ((plan,),) = catalog.query(self._engine, statement, "describe a view")
        found: list[Location] = []
        for alias in set(re.findall(r"SubqueryAlias (.+\..+)$", plan, re.MULTILINE)):
            with suppress(BasketryError):  # One may be allowed to read a view, but not its tables.
                found.append(name := self._name.named(parts_of(alias)))
                described = catalog.Description("plain", [], name.parts[-1]) if "/" in name.parts[-1] else None
                found += SparkPlain(name, described or catalog.describe(name)).places()
        return found
