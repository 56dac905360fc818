"""What a question returns."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import IO, TYPE_CHECKING, Any, Literal

import pyarrow as pa

from basketry.core.io.listing import Listing, list_input
from basketry.core.io.locations import Location
from basketry.core.io.named import engine_for
from basketry.core.io.options import Reading
from basketry.core.model import grouping, ordering
from basketry.core.model.activity import SECTION
from basketry.core.model.answer import Answer
from basketry.core.model.batches import coalesce
from basketry.core.model.decoder import Decoder
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError
from basketry.core.model.options import Options, Panel, Question, Setup
from basketry.core.model.run import Run, Status
from basketry.core.model.spelling import public

if TYPE_CHECKING:
    from basketry.charts.shapes import Chart
    from basketry.core.io.stored.commits import Written


@dataclass(frozen=True)
class Origin:
    """Where a result comes from. `listing` is None for an input in memory."""

    engine: Engine
    listing: Listing | None
    reading: Reading
    question: Question
    setup: Setup

    def reads(self) -> list[Listing]:
        """The input and the tables that options name, which the result must never replace."""
        from basketry.core.io.sinks.targets import with_sources

        listings = [self.listing]
        for path in (*self.reading.tables().values(), *self.question.tables().values()):
            with suppress(InputError):  # What is not there cannot be lost, and the option's reader says so better.
                listings.append(list_input(path, None, engine_for(path, self.engine, self.setup)))
        return with_sources(listings)


class Result:
    """Rows that are computed when asked for, and streamed where they can be.

    Up to 100,000 rows come best first. More come as they are found.

    >>> result = basketry.read([["milk", "egg"], ["milk", "egg", "tea"]]).pairs(min_count=2)
    >>> result.count(), result.status
    (1, 'complete')
    >>> result.to_arrow().select(["a", "b", "count"]).to_pylist()
    [{'a': 'egg', 'b': 'milk', 'count': 2}]
    """

    def __init__(self, origin: Origin, answer: Answer, run: Run, decode: Decoder) -> None:
        self.name = origin.question.name
        self._origin, self._answer, self._run, self._decode = origin, answer, run, decode
        self._kept: Chunks[pa.RecordBatch] | None = None
        self._count: int | None = None

    @property
    def schema(self) -> pa.Schema:
        """The columns of the rows."""
        return self._decode.schema

    @property
    def status(self) -> Status:
        """complete, sampled, heuristic or stopped."""
        self.count()
        return self._run.outcome

    @property
    def stopped_by(self) -> str | None:
        """The limit that ended a stopped run."""
        self.count()
        return self._run.stopped_by

    @property
    def details(self) -> dict[str, Any]:
        """Facts about the run, such as the threshold as a count."""
        self.count()
        return self._run.details

    @public
    def count(self) -> int:
        """The number of rows. Where it can, it counts them without building them."""
        SECTION.set(self._run.section)
        if self._count is None:
            if self._answer.count is None or self._run.limit is not None or self._kept is not None:
                self._count = sum(self.keep()._rows().each(len).collect())
            else:
                self._count = self._answer.count()
        return self._count

    @public
    def keep(self) -> Result:
        """Compute the rows now and store them, so that later calls do not search again."""
        SECTION.set(self._run.section)
        if self._kept is None:
            rows = self._answer.rows()
            self._kept = rows.keep() if self._run.limit is None else self._origin.engine.limited(rows, self._run)
        return self

    @public
    def batches(self) -> Iterator[pa.RecordBatch]:
        """The rows as a stream of Arrow batches, in bounded memory."""
        yield from self._sorted().each(self._decode)

    @public
    def head(self, rows: int = 20) -> pa.Table:
        """The best rows."""
        return self._best(rows, self._answer.order)

    @public
    def plot(self, rows: int = 15) -> Chart:
        """A chart of the best rows, over all groups. A notebook shows it, and its `save` writes an SVG file."""
        from basketry.charts.results import Plotted, plot

        if rows < 1:
            raise InputError(f"rows must be at least 1, not {rows}")
        groups = grouping.among(self._origin.reading.by, self.schema.names)
        columns = [name for name in self.schema.names if name not in groups]
        order = tuple(key for key in self._answer.order if key[0] not in groups)
        return plot(Plotted(self.name, columns, groups, order, self._best, self.batches), rows)

    @public
    def panels(self, rows: int) -> list[Panel]:
        """The best rows, laid out for display."""
        return self._origin.question.panels(self.head(rows))

    @public
    def to_arrow(self) -> pa.Table:
        """All the rows, as an Arrow table."""
        return pa.Table.from_batches(self.batches(), self.schema)

    @public
    def to_pandas(self, style: Literal["mlxtend"] | None = None) -> Any:
        """A pandas DataFrame with Python lists. `style="mlxtend"` gives that library's columns and frozensets."""
        from basketry.core.io.frames import to_pandas

        return to_pandas(self.to_arrow(), style)

    @public
    def to_spark(self) -> Any:
        """A Spark DataFrame. On the Spark engine the rows never pass through the driver."""
        from basketry.core.engines import as_spark

        return as_spark(self._origin.engine).frame(self._rows().each(self._decode), self.schema)

    @public
    def write(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write a `.parquet`, `.csv` or `.jsonl` file, a catalog's `table:NAME`, or else a Delta table."""
        from basketry.core.io.sinks.targets import Target

        target = Target.of(os.fspath(path), *self._origin.reads(), engine=self._origin.engine)
        target.check(overwrite, self.schema)
        if target.file:
            decode = self._decode.for_parquet() if target.file.kind == "parquet" else self._decode
            target.write_file(self._sorted().each(decode), decode.schema)
        else:
            self.commit(target.location)

    @public
    def pipe(self, stream: IO[bytes]) -> None:
        """Write the rows to an open stream, as JSON Lines."""
        from basketry.core.io.sinks.files import write_jsonl

        write_jsonl(self._sorted().each(self._decode), self.schema, stream)
        stream.flush()

    def commit(self, location: Location, run_date: date | None = None, facts: dict[str, Any] | None = None) -> Written:
        """Replace a table that `Target.check` has passed, or one date's partition of it."""
        from basketry.core.io.sinks.tables import write_coded
        from basketry.core.io.stored import opening
        from basketry.core.io.stored.commits import Commit

        def known() -> dict[str, Any]:
            return {**(facts or {}), "status": self._run.outcome, "details": self._run.details}

        rows, commit = self._rows(), Commit(location, self.schema, run_date, known)
        if rows.on_driver:
            rows = rows.map(partial(ordering.sorted_if_small, order=self._answer.order))
        write_coded(self._origin.engine, rows, self._decode, commit)
        written = opening.written(commit)
        self._count = written.rows
        return written

    def append(self, location: Location, stream: str, batch: int) -> None:
        """Add rows that have a `run_date` to a Delta table, unless it has this batch of this stream already."""
        from basketry.core.io.sinks.tables import write_table
        from basketry.core.io.stored.commits import Commit

        commit = Commit(location, self.schema, append=(stream, batch))
        write_table(self._origin.engine, self._rows().each(self._decode), commit)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.RecordBatchReader.from_batches(self.schema, self.batches()).__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        known = "not yet run" if self._count is None else f"{self._count:,} rows, {self.status}"
        return f"<basketry {self.name}: {known}>"

    def _repr_html_(self) -> str:
        from basketry.core.io.display import html_panels

        return html_panels(self.panels(20), f"{self.name}: {self.count():,} rows, {self.status}")

    @property
    def _given(self) -> tuple[Options, ...]:
        return self._origin.reading, self._origin.question

    def _best(self, rows: int, order: ordering.Order) -> pa.Table:
        best: list[pa.RecordBatch] = []
        for batch in self._counted(self._rows()):
            best = [ordering.best_first(pa.concat_batches([*best, batch]), order).slice(0, rows)]
        return pa.Table.from_batches(map(self._decode, best), self.schema)

    def _rows(self) -> Chunks[pa.RecordBatch]:
        SECTION.set(self._run.section)
        if self._run.limit is not None:
            self.keep()
        return self._answer.rows() if self._kept is None else self._kept

    def _sorted(self) -> Chunks[pa.RecordBatch]:
        """On the driver. Threads may share the batches only if they have no order, or are just one."""
        rows, sliced = self._rows(), ordering.nested(self._answer.schema)

        def batches() -> Iterator[pa.RecordBatch]:
            ordered = ordering.sorted_if_small(self._counted(rows), self._answer.order)
            return ordered if sliced else coalesce(ordered, self._origin.engine.memory)

        return self._origin.engine.stream(batches, rows.on_driver or sliced)

    def _counted(self, rows: Chunks[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        count = 0
        for batch in rows:
            count += len(batch)
            yield batch
        self._count = count
