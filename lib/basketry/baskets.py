"""The Python interface: read baskets, then ask questions of them."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from basketry import questions
from basketry.core.engines import open_engine
from basketry.core.io.options import Reading
from basketry.core.io.source import Source
from basketry.core.model.decoder import Decoder
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.options import Options, Question, Setup, check_names
from basketry.core.model.run import Run
from basketry.core.model.spelling import public
from basketry.questions import QUESTIONS
from basketry.result import Result


def _documented(function: Any, *groups: type[Options]) -> Any:
    """Show the options in `help()` and in a notebook's completion."""
    fields = [field for group in groups for field in group.fields().values()]
    keywords = [inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY) for field in fields]
    keywords = [
        key if field.required else key.replace(default=field.default)
        for key, field in zip(keywords, fields, strict=True)
    ]
    *positional, _ = inspect.signature(function).parameters.values()
    function.__signature__ = inspect.Signature([*positional, *keywords])
    function.__doc__ = "\n".join(
        [inspect.cleandoc(function.__doc__), "", *(f"{f.name}: {f.description}" for f in fields)]
    )
    return function


def _method(name: str) -> Callable[..., Result]:
    @public
    def method(self: Baskets, **options: Any) -> Result:
        own = QUESTIONS[name].fields()
        elsewhere = {key: options.pop(key) for key in list(options) if key in _READ_OPTIONS and key not in own}
        question = QUESTIONS[name].parse(options)
        result = self.using(**elsewhere).ask(question)
        if question.timeout:  # How far a run gets differs each time, so it runs once, now.
            result.count() if question.counts_only else result.keep()
        return result

    method.__name__, method.__doc__ = name, QUESTIONS[name].__doc__
    return _documented(method, QUESTIONS[name])


_READ_OPTIONS = Reading.fields() | Setup.fields()


class Baskets:
    """Baskets that are read at the first question, and kept for the next ones."""

    def __init__(self, source: Any, reading: Reading, setup: Setup, output: str | None = None) -> None:
        """Use `read` for options that have not been parsed. `output` is where results will go, if that is known."""
        once = hasattr(source, "__next__") and not hasattr(source, "schema")
        self._input, self.reading, self._setup = list(source) if once else source, reading, setup
        self.source = Source(open_engine(setup, source, (source, output)), self._input, reading)

    @property
    def _given(self) -> tuple[Any, ...]:
        return self._input, self.reading

    profile = _method("profile")
    pairs = _method("pairs")
    itemsets = _method("itemsets")
    top = _method("top")
    transversals = _method("transversals")
    rules = _method("rules")
    recommend = _method("recommend")
    verify = _method("verify")
    counts = _method("counts")
    symmetries = _method("symmetries")

    @property
    @public
    def lake(self) -> Lake:
        return self.source.load()

    @property
    @public
    def summary(self) -> dict[str, int]:
        """What was read: `baskets`, distinct `items`, `empty` baskets, and the `repeats` and `nulls` dropped."""
        return self.source.summary()

    @public
    def using(self, **options: Any) -> Baskets:
        """The same input under other reading options. It is read again."""
        return read(self._input, **self.reading.given() | self._setup.given() | options) if options else self

    @public
    def ask(self, question: Question, run: Run | None = None) -> Result:
        """Plan the answer to a question that has been parsed."""
        question.prepare()
        if self.reading.probability and not question.takes_probabilities:
            raise InputError(f"--probability is for itemsets, not {question.name}")
        if self.source.holds_counts and (not question.takes_counts or self.reading.by):
            asked = "--by" if self.reading.by else question.name
            raise InputError(f"the input holds item and pair counts, but {asked} needs baskets")
        if self.reading.by and question.refuses_groups:
            raise InputError(f"{question.refuses_groups} does not go with --by")
        run = run or question.start()
        if self.source.load(run).group is None:
            answer = questions.answer(question, self.lake, run)
        else:
            from basketry.groups import answer_by_group

            answer = answer_by_group(question, self.lake, run)
        items = self.lake.items if answer.items is None else answer.items
        result = Result(
            question, answer, run, Decoder(answer.schema, items.labels, self.source.names(items)), self.source
        )
        return result.keep() if run.serial else result  # Paid calls must not be made again for each use of the rows.

    def __repr__(self) -> str:
        known = (
            ", ".join(f"{n:,} {name}" for name, n in self.summary.items() if n)
            if self.source.loaded
            else "not yet read"
        )
        return f"<basketry baskets: {known}>"


@public
def read(source: Any, **options: Any) -> Baskets:
    """Open baskets from a path, Python lists, or an Arrow, pandas, Polars or Spark table."""
    check_names(options, Reading, Setup)
    return Baskets(source, Reading.among(options), Setup.among(options))


_documented(read, Reading, Setup)
