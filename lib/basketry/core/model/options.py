"""Options, declared once for the command line, Python and pipeline files.

Nothing here or in a question's `options.py` may import a heavy library: `--help` loads them all.
"""

from __future__ import annotations

import math
import os
import re
import time
from collections import ChainMap
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, get_args, get_origin

import msgspec

from basketry.core.model.errors import InputError, suggestion
from basketry.core.model.run import Run

if TYPE_CHECKING:
    import pyarrow as pa


LARGEST_INTEGER = 2**63 - 1
MAX_ROWS = 100_000_000
"""The default of `--max-rows`."""

Share = float | Fraction
"""A ratio to be reached. A Fraction or Decimal that a caller gives stays exact."""

Panel = tuple[str, "pa.Table"]
"""A table under a title, which may be empty."""


def about(description: str, metavar: str | None = None, *, flag: str | None = None, **bounds: Any) -> msgspec.Meta:
    """An option's help text, its bounds (`ge`, `gt`, `le`) and, if not `--its-name`, its flag."""
    return msgspec.Meta(description=description, extra={"metavar": metavar, "flag": flag, "bounds": bounds})


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


class Field(msgspec.Struct, frozen=True):
    """One option, as the interfaces need it."""

    name: str
    type: Any
    default: Any
    required: bool
    description: str
    metavar: str | None
    flag: str
    bounds: dict[str, float]

    @property
    def repeats(self) -> bool:
        return get_origin(self.type) is tuple

    @property
    def single(self) -> Any:
        """The type of one value."""
        return get_args(self.type)[0] if self.repeats else self.type

    @property
    def kinds(self) -> tuple[Any, ...]:
        """That type, and those that it is made of."""
        return self.single, *get_args(self.single)

    @property
    def numeric(self) -> bool:
        return int in self.kinds or float in self.kinds

    @property
    def choices(self) -> tuple[str, ...]:
        """The words that it takes: those of its Literal, or of a metavar such as `[anneal|tabu]`."""
        if self.metavar and self.metavar.startswith("["):
            return tuple(self.metavar.strip("[]").split("|"))
        return next((get_args(kind) for kind in self.kinds if get_origin(kind) is Literal), ())


class Options(msgspec.Struct, frozen=True, kw_only=True):
    """A group of options. Each is `name: Annotated[type, about(...)] = default`; `check` tests them together."""

    @classmethod
    def fields(cls) -> dict[str, Field]:
        """In the order in which help lists them: those that are required first, and a run's limits last."""
        if cls not in _FIELDS:
            declared = sorted(msgspec.structs.fields(cls), key=lambda f: (not f.required, f.name in _OF_EVERY_RUN))
            _FIELDS[cls] = {field.name: _describe(field) for field in declared}
        return _FIELDS[cls]

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Validate what a user gave. None stands for the default."""
        fields = cls.fields()
        check_names(given, cls)
        for field in fields.values():
            if field.required and given.get(field.name) is None:
                raise InputError(f"{field.flag} is required")
        options = cls(**{name: _convert(fields[name], value) for name, value in given.items() if value is not None})
        options.check()
        return options

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the values that are options of this group, and were given."""
        given = ((name, values.get(name)) for name in cls.fields())
        return {
            name: value for name, value in given if value is not None and not (isinstance(value, tuple) and not value)
        }

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """This group's options, from values that may hold other groups' too."""
        return cls.parse(cls.pick(values))

    def tables(self) -> dict[str, str]:
        """The options that name a table to be read, with its path."""
        paths = {name: value for name, value in self.given().items() if isinstance(value, str)}
        return {name: path for name, path in paths.items() if self.fields()[name].metavar in ("TABLE", "FILE")}

    def check(self) -> None:
        """Raise InputError for options that do not go together."""

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        pairs = ((field, getattr(self, name)) for name, field in self.fields().items())
        return {f.name: value for f, value in pairs if type(value) is not type(f.default) or value != f.default}


def check_names(names: Iterable[str], *groups: type[Options]) -> None:
    """Refuse a name that is no option of these groups."""
    known = ChainMap(*(group.fields() for group in groups))
    for name in names:
        if name not in known:
            raise InputError(f"unknown option {name!r}{suggestion(name, known)}")


_FIELDS: dict[type, dict[str, Field]] = {}
_OF_EVERY_RUN = ("seed", "limit", "timeout")
_BOUNDS = {"ge": ("at least", "__ge__"), "gt": ("above", "__gt__"), "le": ("at most", "__le__")}


def _describe(field: msgspec.structs.FieldInfo) -> Field:
    kind, meta = get_args(field.type)
    metavar, flag, bounds = meta.extra["metavar"], meta.extra["flag"] or flag_of(field.name), meta.extra["bounds"]
    return Field(field.name, kind, field.default, field.required, meta.description, metavar, flag, bounds)


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _convert(field: Field, value: Any) -> Any:
    value = _plain(value)
    if not field.repeats:
        return _convert_single(field, value)
    single = isinstance(value, str) or not hasattr(value, "__iter__")
    return tuple(_convert_single(field, _plain(part)) for part in ([value] if single else value))


def _convert_single(field: Field, value: Any) -> Any:
    if field.single is Any:
        return value
    exact, takes_shares = isinstance(value, Decimal | Fraction), Fraction in field.kinds
    try:
        if exact and takes_shares and math.isfinite(value):
            value = Fraction(value)
        else:  # msgspec knows no Fraction.
            value = msgspec.convert(float(value) if exact else value, float if takes_shares else field.single)
    except msgspec.ValidationError as error:
        choices = field.choices
        cause = f"must be one of {', '.join(choices)}, not {value!r}" if choices else f"cannot be {value!r}: {error}"
        raise InputError(f"{field.flag} {cause}") from error
    if isinstance(value, int | float | Fraction):
        for bound, limit in ({"le": LARGEST_INTEGER} | field.bounds).items():
            words, test = _BOUNDS[bound]
            if not math.isfinite(min(value, LARGEST_INTEGER)) or not getattr(Fraction(min(value, 2**64)), test)(limit):
                raise InputError(f"{field.flag} must be {words} {limit}, not {value}")
    return value


class Output(Options, frozen=True, kw_only=True):
    """Where the rows go."""

    out: Annotated[str | None, about("Write a .parquet, .csv or .jsonl file, or else a Delta table.", "PATH")] = None
    overwrite: Annotated[bool, about("Replace an earlier result at --out.")] = False
    quiet: Annotated[bool, about("Print no progress and no summary.")] = False


class Setup(Options, frozen=True, kw_only=True):
    """Where the work runs."""

    engine: Annotated[Literal["local", "spark"] | None, about("Where to run.  [default: local]")] = None
    master: Annotated[str | None, about("Spark master, or a Spark Connect sc:// address.", "URL")] = None
    threads: Annotated[int | None, about("Worker threads.  [default: every core]", "N", ge=1, le=1024)] = None
    memory: Annotated[str | None, about("Memory to keep to, such as 2GB; on Spark, for each task.", "SIZE")] = None

    def check(self) -> None:
        if self.master and self.engine == "local":
            raise InputError("--master needs --engine spark")
        self.memory_bytes()

    def memory_bytes(self) -> int | None:
        if self.memory is None:
            return None
        match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([kmgt])(?:i?b)?\s*", self.memory.lower())
        if not match or not float(match[1]):
            raise InputError(f"--memory must be a size such as 500MB or 2GB, not {self.memory!r}")
        return int(float(match[1]) * 1024 ** ("kmgt".index(match[2]) + 1))


class Question(Options, frozen=True, kw_only=True):
    """Something to ask of baskets. Its docstring is the command's help, and then an example for Python."""

    name: ClassVar[str]
    takes_probabilities: ClassVar[bool] = False
    takes_counts: ClassVar[bool] = False
    """Whether a table of stored item and pair counts is enough to answer it."""
    summed: ClassVar[tuple[str, ...]] = ()
    """The details that `--by` adds up over the groups."""
    apart: ClassVar[tuple[str, ...]] = ()
    """The details that `--by` keeps for each of the largest groups, in `by_group`."""
    valued: ClassVar[tuple[str, ...]] = ()
    """The columns whose items, together, are the set whose `value` each row reports."""

    seed: Annotated[int, about("Seed of every random choice.", "N", ge=0)] = 0
    limit: Annotated[int | None, about("Stop after this many rows.", "ROWS", ge=1)] = None
    timeout: Annotated[float | None, about("Stop after this long, keeping what was found.", "SECONDS", gt=0)] = None

    @classmethod
    def purpose(cls) -> str:
        """The docstring without its example."""
        return (cls.__doc__ or "").partition(">>>")[0].strip()

    @property
    def counts_only(self) -> bool:
        """Whether the user wants the number of rows, not the rows."""
        return False

    @property
    def driver_only(self) -> bool:
        """Whether every group of `--by` must be answered in the driver's process, under one Run."""
        return False

    @property
    def refuses_groups(self) -> str | None:
        """An option that was given and does not go with `--by`."""
        return None

    @property
    def by_value(self) -> str | None:
        """An option that was given and needs `--value`."""
        return None

    @property
    def takes_levels(self) -> bool:
        """Whether it can be answered at several levels at once, with no item beside its own ancestor."""
        return False

    @staticmethod
    def panels(rows: pa.Table) -> list[Panel]:
        """How a terminal or a notebook shows some of the rows."""
        return [("", rows)]

    def start(self) -> Run:
        """A run whose time counts from now."""
        return Run(self.seed, self.limit, self.timeout and time.time() + self.timeout, section=self.name)

    def prepare(self) -> None:
        """Fail before the lake is read if something else is missing, such as an extra or a token."""
