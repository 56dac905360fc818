"""The Python interface: read baskets, then ask questions of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from basketry import questions
from basketry.compare.options import Compare
from basketry.core.io.formats.table import Table
from basketry.core.io.named import engine_of_run, with_engine
from basketry.core.io.options import Reading
from basketry.core.io.periods import Periods, Splitting
from basketry.core.io.source import Source
from basketry.core.io.split_source import SplitSource
from basketry.core.model.activity import SECTION
from basketry.core.model.decoder import Decoder
from basketry.core.model.errors import InputError
from basketry.core.model.keywords import keywords
from basketry.core.model.lake import Lake
from basketry.core.model.options import Question, Setup
from basketry.core.model.run import Run
from basketry.core.model.spelling import public
from basketry.result import Origin, Result


class Baskets:
    """Baskets that are read at the first question, and kept for the next ones. `read` makes them.

    Each question is a method, which also takes the options of `read` and then reads the input again.
    """

    def __init__(
        self, source: Any, reading: Reading, setup: Setup, output: str | None = None, tables: Iterable[str] = ()
    ) -> None:
        """Use `read` for options that have not been parsed.

        `output` is where results will go, and `tables` are those that the questions will name, if that is known.
        """
        if hasattr(source, "__next__"):  # A question with reading options of its own reads the input again.
            source = source.read_all() if hasattr(source, "read_all") else list(source)
        self._input, self.reading, self._setup = source, reading, setup
        engine = source.engine if isinstance(source, Table) else engine_of_run(setup, source, reading, output, tables)
        self.source = Source(engine, self._input, with_engine(reading, engine, setup))
        self._split: tuple[Periods, SplitSource] | None = None
        self._compared: tuple[tuple[Any, ...], Source] | None = None

    @property
    def _given(self) -> tuple[Any, ...]:
        return self._input, self.reading

    @property
    @public
    def lake(self) -> Lake:
        """The baskets as integer codes."""
        return self.source.load()

    @property
    @public
    def summary(self) -> dict[str, int]:
        """What was read: `baskets`, distinct `items`, `empty` baskets, and the `repeats` and `nulls` dropped."""
        return self.source.summary()

    @keywords(Reading, Setup)
    def using(self, **options: Any) -> Baskets:
        """The same input under other reading options. It is read again.

        >>> baskets = basketry.read({"store": ["north", "south"], "items": [["tea"], ["jam", "egg"]]})
        >>> baskets.using(where="store = 'south'").summary["items"]
        2
        """
        return read(self._input, **self.reading.given() | self._setup.given() | options) if options else self

    def source_of(self, question: Question) -> Source | SplitSource:
        """What reads the baskets for a question. Of the splits by date, the last is kept."""
        if isinstance(question, Compare):
            return self._source_to_compare(question)
        if not isinstance(question, Splitting):
            return self.source
        periods, split = question.periods(self.reading), self._split
        if not split or split[0] != periods:
            reading = with_engine(self.reading, self.source.engine, self._setup)
            split = self._split = periods, SplitSource(self.source, reading, periods)
        return split[1]

    def _source_to_compare(self, question: Compare) -> Source:
        """Periods are read by the day. The last such read is kept."""
        reading, engine = question.reading(self.reading), self.source.engine
        if reading is self.reading:
            return self.source
        key = reading.by, reading.date, reading.window_days
        if not self._compared or self._compared[0] != key:
            self._compared = key, Source(engine, self._input, with_engine(reading, engine, self._setup))
        return self._compared[1]

    def origin(self, question: Question) -> Origin:
        """What an answer to the question would be computed from."""
        return Origin(self.source.engine, self.source.listing, self.reading, question, self._setup)

    def check(self, question: Question) -> None:
        """Refuse a question that this input cannot answer, as far as that shows without reading it."""
        question.prepare()
        if self.reading.probability and not question.takes_probabilities:
            raise InputError(f"--probability is for itemsets, not {question.name}")
        if question.by_value and not self.reading.value:
            raise InputError(f"{question.by_value} needs --value SQL, to say what a row is worth")
        if self.source.holds_counts and (not question.takes_counts or self.reading.by):
            asked = "--by" if self.reading.by else question.name
            raise InputError(f"the input holds item and pair counts, but {asked} needs baskets")
        if self.source.several_levels and not question.takes_levels:
            raise InputError(f"{question.name}, as asked, works at one level at a time: give just one --level")
        if self.reading.by and question.refuses_groups:
            raise InputError(f"{question.refuses_groups} does not go with --by")
        self.source_of(question)

    @public
    def ask(self, question: Question, run: Run | None = None) -> Result:
        """Plan the answer to a question that has been parsed."""
        self.check(question)
        run = run or question.start()
        reaching = with_engine(question, self.source.engine, self._setup)
        source = self.source_of(question)
        lake = source.load(run)
        SECTION.set(run.section)
        if isinstance(question, Compare):
            from basketry.compare.sides import sided

            lake = sided(question, self.reading, lake, run)
        if lake.group is None:
            answer = questions.answer(reaching, lake, run)
        else:
            from basketry.groups import answer_by_group

            answer = answer_by_group(reaching, lake, run)
        items = lake.items if answer.items is None else answer.items
        decode = Decoder(answer.schema, items.labels, source.names(items))
        result = Result(self.origin(question), answer, run, decode)
        return result.keep() if run.serial else result  # Paid calls must not be made again for each use of the rows.

    def __repr__(self) -> str:
        known = (
            ", ".join(f"{n:,} {name}" for name, n in self.summary.items() if n)
            if self.source.loaded
            else "not yet read"
        )
        return f"<basketry baskets: {known}>"


@keywords(Reading, Setup)
def read(source: Any, **options: Any) -> Baskets:
    """Open baskets from a path, a catalog's `table:NAME`, Python lists, or an Arrow, pandas, Polars or Spark table.

    >>> sales = {"receipt": [1, 1, 2], "product": ["milk", "egg", "milk"]}
    >>> basketry.read(sales, basket="receipt", item="product").summary["baskets"]
    2
    """
    return Baskets(source, Reading.among(options), Setup.among(options))


def _method(kind: type[Question]) -> Callable[..., Result]:
    def method(self: Baskets, **options: Any) -> Result:
        question = kind.parse({name: options[name] for name in kind.fields() if name in options})
        others = {
            name: value for name, value in options.items() if name in Reading.fields() or name not in kind.fields()
        }
        result = self.using(**others).ask(question)
        if question.timeout:  # How far a run gets differs each time, so it runs once, now.
            result.count() if question.counts_only else result.keep()
        return result

    method.__name__, method.__qualname__, method.__doc__ = kind.name, f"Baskets.{kind.name}", kind.__doc__
    return keywords(kind, also=(Reading, Setup))(method)


for _question in questions.QUESTIONS.values():
    setattr(Baskets, _question.name, _method(_question))
