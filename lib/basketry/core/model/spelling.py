"""Options in messages, spelt as the reader would type them.

Messages are written with the command's flags. On its way out to Python, `add --lines or --separator ';'` becomes
`add lines=True or separator=';'`, and in a pipeline `add lines = true or separator = ';'`.

What follows a flag is its value if it is quoted, a number, one of the option's choices or its metavar. A column's name
may also stand bare at the end of a clause or before another flag. Quoted text and what the user gave stay as they are.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from inspect import isgeneratorfunction
from typing import Any, NamedTuple, TypeVar, cast

from basketry.core.model.errors import BasketryError
from basketry.core.model.options import Field, Options

F = TypeVar("F", bound=Callable[..., Any])

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_QUOTED = rf"(?<!\w)(?:{_STRING}|`[^`]*`)(?!\w)"
_FLAG = r"(?<![\w/.=-])(?:--[a-z]+(?:-[a-z]+)*|-k)(?![\w/=-]|\.\w)"
_VALUE = rf""" ((?:{_STRING})+|[\w@%+=/-]+(?:[.,:]+[\w@%+=/-]+)*|,(?=$|[ ,)]))"""
_END_OF_CLAUSE = r"$|[,;:.)]| --| \(| or "
_BARE_VALUES = ("COLUMN", "TEXT", "CHAR", "NAME", "FORMAT", "SIZE")
_PROSE = ("and", "or", "is", "needs", "with", "without", "for", "to", "too", "not", "nor", "alone", "instead", "only")


class Spelling(NamedTuple):
    equals: str
    true: str


PYTHON, TOML = Spelling("=", "True"), Spelling(" = ", "true")


class InputWarning(UserWarning):
    """The input was read in one of two ways, and the message says how to choose the other."""

    def __init__(self, flagged: str) -> None:
        super().__init__(respelt(flagged))
        self.flagged = flagged


def respelt(
    text: str, spelling: Spelling = PYTHON, given: Iterable[Any] = (), names: Mapping[str, str] | None = None
) -> str:
    """`given` holds the user's own text. `names` gives some options another name, or their flag to keep it."""
    if not re.search(_FLAG, text):
        return text
    own = sorted({part for value in given for part in _texts(value) if re.search(_FLAG, part)}, key=len, reverse=True)
    tokens = re.compile("|".join([_QUOTED, *map(re.escape, own), f"(?P<flag>{_FLAG})"]))
    parts, done, place, after_setting = [], 0, 0, False
    while token := tokens.search(text, place):
        place = token.end()
        fields = [field for field in _declared(Options) if field.flag == token["flag"]]
        if not fields or (name := (names or {}).get(fields[0].name, fields[0].name)) == token["flag"]:
            continue
        value, place = (spelling.true, place) if fields[0].type is bool else _value(text, place, fields)
        between = text[done : token.start()]
        parts.append(", " if after_setting and between == " " else between)
        parts.append(f"{name}{spelling.equals}{value}" if value else "`by`" if name == "by" else name)
        done, after_setting = place, bool(value)
    return "".join([*parts, text[done:]])


def public(function: F) -> F:
    """For a function that users call from Python: its errors name keywords. The command still shows `flagged`."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        with _as_keywords(*arguments, keywords):
            return function(*arguments, **keywords)

    @wraps(function)
    def iterate(*arguments: Any, **keywords: Any) -> Any:
        with _as_keywords(*arguments, keywords):
            yield from function(*arguments, **keywords)

    return cast(F, iterate if isgeneratorfunction(function) else call)


@contextmanager
def as_keys(place: str, *given: Any, names: Mapping[str, str] | None = None) -> Iterator[None]:
    """Errors inside name the `place` in a pipeline file, and its keys. Where these nest, the innermost speaks."""
    try:
        yield
    except BasketryError as error:
        if not error.placed:
            text = respelt(error.flagged, TOML, (given, error.given), names)
            error.args, error.written, error.placed = (f"{place}: {text}",), None, True
        raise


@contextmanager
def _as_keywords(*given: Any) -> Iterator[None]:
    try:
        yield
    except BasketryError as error:
        if not error.placed:
            error.written, error.given = error.flagged, (*error.given, *_texts(given))
            error.args = (respelt(error.written, PYTHON, error.given),)
        raise


def _declared(group: type[Options]) -> Iterator[Field]:
    yield from group.fields().values()
    for subgroup in group.__subclasses__():
        yield from _declared(subgroup)


def _value(text: str, place: int, fields: list[Field]) -> tuple[str | None, int]:
    """The value that stands after a flag, as a literal, and where the text goes on."""
    if not (found := re.compile(_VALUE).match(text, place)):
        return None, place
    word, metavars = found[1], [field.metavar or "" for field in fields]
    if word[0] in "'\"":
        return word if re.fullmatch(_STRING, word) else repr(shlex.split(word)[0]), found.end()
    if any(field.numeric for field in fields) and re.fullmatch(r"[\d.,]+", word):
        return word.replace(",", "_"), found.end()
    if any(word == metavar.partition("[")[0] for metavar in metavars):
        return word, found.end()
    ends = word not in _PROSE and re.compile(_END_OF_CLAUSE).match(text, found.end())
    if any(word in field.choices for field in fields) or (ends and metavars[0].startswith(_BARE_VALUES)):
        return repr(word), found.end()
    return None, place


def _texts(value: Any) -> Iterator[str]:
    """The text in a user's arguments. An object of ours keeps the arguments that it was made from in `_given`."""
    if isinstance(value, str | os.PathLike):
        yield os.fspath(value)
    elif isinstance(value, Options | dict):
        yield from _texts(tuple((value.given() if isinstance(value, Options) else value).values()))
    elif isinstance(value, tuple | list):
        for part in value[:100]:
            yield from _texts(part)
    elif hasattr(type(value), "_given"):
        yield from _texts(value._given)
