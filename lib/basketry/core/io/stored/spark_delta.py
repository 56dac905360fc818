"""A Delta table, by its path or its name, through Spark's SQL."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pyspark.sql import DataFrame

from basketry.core.io.spark_names import hadoop_path
from basketry.core.io.stored import catalog
from basketry.core.io.stored.commits import AMENDS_KEY, Written, delta_history
from basketry.core.io.stored.spark_table import SparkTable
from basketry.core.io.table_names import UNQUOTABLE
from basketry.core.model.errors import BasketryError, InputError

_RECENT_COMMITS = 16
Log = list[tuple[int, dict[str, Any]]]


class SparkDelta(SparkTable):
    def exists(self) -> bool:
        """False where a first write was killed before its commit."""
        try:
            return bool(self._recent)
        except BasketryError as error:
            if re.search("DELTA_(TABLE_ONLY_OPERATION|MISSING_DELTA_TABLE|NO_COMMITS_FOUND)", str(error.__cause__)):
                return False
            raise

    @cached_property
    def partitions(self) -> list[str]:
        if self._described:
            return self._described.partitions
        (detail,) = catalog.query(self._engine, f"DESCRIBE DETAIL {self._in_sql}", "describe a table")
        return list(detail["partitionColumns"])

    @property
    def version(self) -> int:
        return self._recent[0][0] if self._asked is None else self._asked

    @property
    def version_name(self) -> str | None:
        """The time tells this table from an earlier one of the same name."""
        if self._pinned is None:
            return None
        written = next((entry["timestamp"] for version, entry in self._log() if version == self.version), None)
        return written and f"version {self.version} of Delta table {self.location.path} at {written}"

    def history(self) -> Iterator[Written]:
        return delta_history(self._log())

    def _load(self, version: int | None) -> DataFrame:
        return super()._load(version) if self._described else catalog.delta_frame(self._engine, self.location, version)

    def _log(self) -> Iterator[tuple[int, dict[str, Any]]]:
        yield from self._recent
        if len(self._recent) == _RECENT_COMMITS:
            yield from (entry for entry in self._described_history("") if entry[0] < self._recent[-1][0])

    @cached_property
    def _recent(self) -> Log:
        return self._described_history(f"LIMIT {_RECENT_COMMITS}")

    def _described_history(self, limit: str) -> Log:
        log = []
        for row in catalog.query(self._engine, f"DESCRIBE HISTORY {self._in_sql} {limit}", "read a table's log"):
            entry = row.asDict() | {"timestamp": round(1000 * row["timestamp"].timestamp())}
            # Spark hides the key that marks an amendment, but with deltalake basketry appends nothing else.
            appends = (entry["operationParameters"] or {}).get("mode") == "Append"
            entry[AMENDS_KEY] = appends and (entry["engineInfo"] or "").startswith("delta-rs")
            log.append((entry["version"], entry))
        return sorted(log, key=lambda entry: -entry[0])

    @property
    def _in_sql(self) -> str:
        if self._described:
            return self._name.quoted
        if sign := UNQUOTABLE.search(self.location.path):
            raise InputError(f"Spark cannot open a Delta table whose path has {sign[0]!r}")
        return "'" + re.sub(r"['\\]", r"\\\g<0>", hadoop_path(self.location)) + "'"
