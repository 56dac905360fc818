"""An input that is read as two periods, each by a read of its own, so that no row of one can reach the other."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.io.options import Reading
from basketry.core.io.periods import Periods
from basketry.core.io.source import Source
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.encoded import Encoded
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.core.model.schemas import array, flags

_MARK = pa.schema([("later", pa.bool_())])


class SplitSource:
    """In its lake, a basket's key says whether it is of the later period. That key follows it into its group."""

    def __init__(self, whole: Source, reading: Reading, periods: Periods) -> None:
        self._periods = periods
        self._lake: Lake | None = None
        self._sources = [Source(whole.engine, whole.opened, own) for own in periods.readings(reading)]

    def check(self) -> None:
        for source in self._sources:
            source.check()

    def load(self, run: Run | None = None) -> Lake:
        if run:
            run.details["split"] = str(self._periods.later.first)
        self._lake = self._lake or self._joined([source.load(run) for source in self._sources])
        return self._lake

    def names(self, _items: Dictionary) -> None:
        """Its questions name no items."""

    def summary(self) -> dict[str, int]:
        earlier, later = (source.summary() for source in self._sources)
        sums = {key: earlier.get(key, 0) + later.get(key, 0) for key in earlier | later}
        files = {key: earlier[key] for key in earlier.keys() & {"passed_over"}}
        return sums | files | {"items": len(self.load().items)}

    def _joined(self, lakes: list[Lake]) -> Lake:
        for later, lake in enumerate(lakes):
            if not lake.total:
                raise InputError(f"there are no baskets {self._periods.describe(bool(later))}: choose another split")
        marked = [lake.chunks.each(partial(_marked, bool(later))) for later, lake in enumerate(lakes)]
        engine, items = lakes[0].engine, Dictionary.merge([lake.items for lake in lakes]).sorted()
        chunks = engine.concat([lambda: marked[0], lambda: marked[1]])
        return Lake(engine, chunks, items, lakes[0].tally + lakes[1].tally, group=lakes[0].group, keys=_MARK)


def period(lake: Lake, later: bool) -> Lake:
    """The baskets of one period, under the same item codes."""
    return lake.part(lake.engine, lake.chunks.map(lambda chunks: filter(None, map(partial(_only, later), chunks))))


def _marked(later: bool, chunk: Encoded) -> Encoded:
    marks = pa.RecordBatch.from_arrays([array(np.full(chunk.rows.size, later))], schema=_MARK)
    return Encoded(chunk.rows, chunk.items, chunk.groups, marks)


def _only(later: bool, chunk: Encoded) -> Encoded | None:
    assert chunk.keys is not None
    own, bare = np.flatnonzero(flags(chunk.keys[0]) == later), replace(chunk, groups=None, keys=None)
    if not len(own):
        return None
    return bare if len(own) == chunk.rows.size else bare.take(own).recounted()
