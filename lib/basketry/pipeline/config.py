"""A pipeline file: one input, one output folder or schema, and a section for each question."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any

import msgspec

from basketry.compare.options import Compare
from basketry.core.io.options import Reading
from basketry.core.io.table_names import member
from basketry.core.model.errors import InputError, suggestion
from basketry.core.model.options import Options, Question, Setup, about, check_names
from basketry.core.model.spelling import as_keys
from basketry.questions import QUESTIONS

_HEADING = re.compile(r"""^[ \t]*\[[ \t]*["']?(\w+)["']?[ \t]*\]""", re.MULTILINE)


class Feed(Options, frozen=True, kw_only=True):
    """What a pipeline asks of its input, beside how to read it."""

    min_baskets: Annotated[int, about("Refuse to run on fewer baskets.", "N", ge=0)] = 1


@dataclass(frozen=True)
class Pipeline:
    file: str
    input: str
    output: str
    run_date: date
    reading: Reading
    feed: Feed
    setup: Setup
    questions: dict[str, Question]
    """By the name of the table that each writes."""
    compared: dict[str, tuple[str, ...]]
    """The `by` of each `[compare]` section that has one of its own."""

    def reading_of(self, section: str) -> Reading:
        """A section's own `by` comes before that of the input."""
        by = tuple(dict.fromkeys([*self.compared.get(section, ()), *self.reading.by]))
        return self.reading if by == self.reading.by else msgspec.structs.replace(self.reading, by=by)

    def on(self, day: date) -> Pipeline:
        """The same pipeline for another date."""
        return replace(
            self, run_date=day, reading=msgspec.structs.replace(self.reading, date=self.reading.date and day)
        )

    def within(self, section: str) -> AbstractContextManager[None]:
        """Errors inside name the section and its keys."""
        return _within(self.file, section, self.input, self.output, self.reading, self.questions.get(section))

    def table_path(self, name: str) -> str:
        return member(self.output, name)

    def tables(self) -> list[str]:
        """Those that the sections' options name."""
        return [path for question in self.questions.values() for path in question.tables().values()]


def question_of(table: str) -> str:
    """The question that a section's table answers: `itemsets` for `itemsets_core`."""
    return table.partition("_")[0]


def heading(table: str) -> str:
    """A section as the file writes it: `[itemsets.core]` for `itemsets_core`."""
    return f"[{table.replace('_', '.', 1)}]"


def load(path: str, run_date: date, overrides: Mapping[str, Any]) -> Pipeline:
    """Read and check a pipeline file. `overrides` are engine options, and a seed, from the command line."""
    content, headed = _content(path)
    with _within(path, "input", content):
        keys = _keys(content.get("input", {}))
        source = _path(keys)
        check_names(keys, Reading, Feed)
        if "date" in keys:
            raise InputError("the date is the run's: give it with --date")
        dated = keys.keys() & {"date_column", "window_days"}
        reading, feed = Reading.among(keys | {"date": run_date if dated else None}), Feed.among(keys)
    with _within(path, "output", content):
        keys = _keys(content.get("output", {}))
        output = _path(keys)
        check_names(keys)
    questions: dict[str, Question] = {}
    compared: dict[str, tuple[str, ...]] = {}
    for name, keys in _sections(content, headed):
        with _within(path, name, content):
            _check_name(name, questions)
            if question_of(name) == Compare.name and "by" in keys:
                compared[name] = Reading.parse({"by": keys.pop("by")}).by
            seed = overrides.get("seed", content.get("seed"))
            questions[name] = _question(question_of(name), {"seed": seed} | keys, reading)
    if not questions:
        raise InputError(f"{path} asks nothing: add a section such as [pairs] or [itemsets]")
    with as_keys(path, content, names={name: Setup.fields()[name].flag for name in Setup.pick(overrides)}):
        setup = Setup.among(content | dict(overrides))
    return Pipeline(path, source, output, run_date, reading, feed, setup, questions, compared)


def _content(path: str) -> tuple[dict[str, Any], list[str]]:
    """The file's keys, and the plain headings. TOML shows no trace of an empty `[a]` beside `[a.b]`."""
    try:
        content = tomllib.loads(text := Path(path).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    known = ["input", "output", "seed", *QUESTIONS, *Setup.fields()]
    for key, value in content.items():
        if key not in known:
            raise InputError(f"{path}: unknown key or section {key!r}{suggestion(key, known)}")
        if key in ("input", "output", *QUESTIONS) and not isinstance(value, dict):
            raise InputError(f"{path}: {key} must be a section, written [{key}]")
    return content, _HEADING.findall(text)


def _within(path: str, section: str, *given: Any) -> AbstractContextManager[None]:
    question = QUESTIONS.get(question_of(section))
    own = [*(question.fields() if question else ()), *(["by"] if question is Compare else ())]
    elsewhere = {name: f"[input] {name}" for name in Reading.fields() if section != "input" and name not in own}
    return as_keys(f"{path}, {heading(section)}", *given, names=elsewhere | {"date": "--date"})


def _keys(section: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in section.items()}


def _sections(content: Mapping[str, Any], headed: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each section's table and keys. TOML shows `[a.b]` as a key of `[a]`, just like an option that holds a table."""
    for question in filter(QUESTIONS.__contains__, content):
        fields, section = QUESTIONS[question].fields(), content[question]
        tables = {name for name, field in fields.items() if field.metavar == "TABLE"}
        named = {name: keys for name, keys in section.items() if isinstance(keys, dict) and name not in tables}
        own = {key: value for key, value in section.items() if key not in named}
        if own or not named or (question in headed and not _needs_keys(question)):
            yield question, _keys(own)
        yield from ((f"{question}_{name}", _keys(keys)) for name, keys in named.items())


def _needs_keys(question: str) -> bool:
    try:
        QUESTIONS[question].parse({})
    except InputError:
        return True
    return False


def _check_name(name: str, earlier: Mapping[str, Question]) -> None:
    if not re.fullmatch(r"[a-z]+(_[\w-]{1,100})?", name, re.ASCII):
        raise InputError("the name becomes part of a table's name, so use up to 100 of A-Z, a-z, 0-9, _ and -")
    for other in earlier:
        if other.lower() == name.lower():
            raise InputError(f"a catalog cannot tell this name from {heading(other)}: choose another")


def _path(keys: dict[str, Any]) -> str:
    path = keys.pop("path", None)
    if not path or not isinstance(path, str):
        raise InputError('it needs a key such as path = "folder"')
    return path


def _question(name: str, keys: dict[str, Any], reading: Reading) -> Question:
    for key in keys.keys() & (Reading.fields() | Feed.fields()).keys() - QUESTIONS[name].fields().keys():
        raise InputError(f"{key} belongs under [input], since all sections share one read")
    if "date" in keys:
        raise InputError("the date is the run's: give it with --date")
    question = QUESTIONS[name].parse(keys)
    if question.counts_only:
        raise InputError("a section writes rows, so it takes no count; the runs table has their number")
    if name == "counts" and (not reading.date_column or (reading.window_days or 1) > 1):
        raise InputError("counts are stored by day, so [input] needs a date_column and a window of one day")
    return question
