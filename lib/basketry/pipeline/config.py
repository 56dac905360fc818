"""A pipeline file: one input, one output folder, and a section for each question."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from basketry.core.io.options import Reading
from basketry.core.model.errors import InputError, suggestion
from basketry.core.model.options import Question, Setup
from basketry.questions import QUESTIONS


@dataclass(frozen=True)
class Pipeline:
    input: str
    output: str
    run_date: date
    reading: Reading
    setup: Setup
    questions: tuple[Question, ...]


def load(path: str, run_date: date, overrides: Mapping[str, Any]) -> Pipeline:
    """Read and check a pipeline file. `overrides` are engine options, and a seed, from the command line."""
    try:
        content = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    known = ["input", "output", "seed", *QUESTIONS, *Setup.fields()]
    for key, value in content.items():
        if key not in known:
            raise InputError(f"{path}: unknown key or section {key!r}{suggestion(key, known)}")
        if key in ("input", "output", *QUESTIONS) and not isinstance(value, dict):
            raise InputError(f"{path}: {key} must be a section, written [{key}]")
    content |= overrides
    with _section(path, content, "input") as keys:
        source = _path(keys)
        if "date" in keys:
            raise InputError("the date is the run's: give it with --date")
        reading = Reading.parse(keys | {"date": run_date if keys.keys() & {"date_column", "window_days"} else None})
    with _section(path, content, "output") as keys:
        output = _path(keys)
        for key in keys:
            raise InputError(f"unknown option {key!r}")
    questions = []
    for name in filter(QUESTIONS.__contains__, content):
        with _section(path, content, name) as keys:
            questions.append(_question(name, {"seed": content.get("seed")} | keys, reading))
    if not questions:
        raise InputError(f"{path} asks nothing: add a section such as [pairs] or [itemsets]")
    setup = Setup.among(content)
    return Pipeline(source, output, run_date, reading, setup, tuple(questions))


@contextmanager
def _section(path: str, content: Mapping[str, Any], name: str) -> Iterator[dict[str, Any]]:
    try:
        yield {key.replace("-", "_"): value for key, value in content.get(name, {}).items()}
    except InputError as error:
        raise InputError(f"{path}, [{name}]: {error}") from error


def _path(keys: dict[str, Any]) -> str:
    path = keys.pop("path", None)
    if not isinstance(path, str):
        raise InputError('it needs a key such as path = "folder"')
    return path


def _question(name: str, keys: dict[str, Any], reading: Reading) -> Question:
    for key in keys.keys() & Reading.fields().keys() - QUESTIONS[name].fields().keys():
        raise InputError(f"{key} belongs under [input], since all sections share one read")
    question = QUESTIONS[name].parse(keys)
    if question.counts_only:
        raise InputError("a section writes rows, so it takes no count; the runs table has their number")
    if name == "counts" and (not reading.date_column or (reading.window_days or 1) > 1):
        raise InputError("counts are stored by day, so [input] needs a date_column and a window of one day")
    return question
