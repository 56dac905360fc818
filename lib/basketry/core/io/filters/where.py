"""`--where`, taken apart into conditions, and `--value`, with each use of a text column understood."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product

import duckdb
import numpy as np
import pyarrow as pa
import sqlglot
from sqlglot import exp

from basketry.core.io import sql
from basketry.core.io.columns import Names
from basketry.core.io.filters.condition import Condition, Recast, Use, unless_other_date
from basketry.core.io.values import is_text
from basketry.core.io.written.dates import LIKE_A_DATE
from basketry.core.model.errors import InputError, first_line
from basketry.core.model.schemas import array

_ORDER = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_EQUALITY = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In)
_LOGIC = (exp.Connector, exp.Not, exp.Paren)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod, exp.Neg, exp.Abs)
_PROBES = {"text": "'x'::VARCHAR", "number": "7::BIGINT", "time": "'2000-01-01'::TIMESTAMP", "flag": "true"}
_PROBES["digits"] = "'7'::VARCHAR"
_TRIED_IN_FULL = 4
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`([^`]+)`""")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def conditions_of(where: str, schema: pa.Schema) -> list[Condition]:
    """The parts between its ANDs, in their order. A column that the schema lacks keeps the name that was written."""
    with _syntax_errors("--where is not a condition in SQL"):
        tree = _parsed(where, "--where tests each row alone")
        parts = tree.flatten() if isinstance(tree, exp.And) else [tree]
        return [_Part(exp.Paren(this=part.copy()), schema).condition() for part in parts]


def expression_of(text: str, schema: pa.Schema, check_column: Callable[[str], object]) -> tuple[Condition, exp.Expr]:
    """SQL that gives a number for each row, and its tree."""
    with _syntax_errors("--value is not one expression in SQL"):
        tree = _parsed(text, "--value is the worth of one row, and the rows are added up for you")
        for column in _columns(tree):
            check_column(column.parts[0].name)
        tree = exp.Paren(this=tree.copy())
        return _Number(tree, schema).condition(), tree


def _parsed(text: str, by_row: str) -> exp.Expr:
    standard = _QUOTED.sub(lambda found: sql.quote(found[1]) if found[1] else found[0], text)
    tree = sqlglot.parse_one(standard, dialect="duckdb", into=exp.Condition).unnest()
    if any(not node.find_ancestor(exp.Select) for node in tree.find_all(exp.AggFunc, exp.Window)):
        raise InputError(f"{by_row}, so it takes no aggregate or window function")
    return tree


@contextmanager
def _syntax_errors(context: str) -> Iterator[None]:
    try:
        yield
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        details = getattr(error.__cause__ or error, "errors", None)
        cause = f"near {details[0]['highlight']!r}" if details else first_line(error)
        raise InputError(f"{context}: {cause}") from error


def for_spark(condition: str) -> str:
    return sqlglot.transpile(condition, read="duckdb", write="spark")[0]


class _Part:
    def __init__(self, tree: exp.Paren, schema: pa.Schema) -> None:
        self._tree, self._recasts = tree, list[Recast]()
        self._types: dict[str, pa.DataType] = {}
        names = Names(schema.names)
        for column in _columns(tree):
            root = column.parts[0]
            places = names.places(root.name)
            field = schema.field(places[0]) if places else pa.field(root.name, pa.null())
            root.replace(exp.to_identifier(field.name, quoted=True))
            self._types[field.name] = field.type

    def condition(self) -> Condition:
        written = self._tree.sql("duckdb")
        for comparison in reversed([self._tree, *self._tree.find_all(exp.Predicate)]):
            own = [column for column in _columns(comparison) if self._is_text(column)]
            own = [column for column in own if (column.find_ancestor(exp.Predicate) or self._tree) is comparison]
            if own and not self._compare_texts(comparison):
                for column, use in zip(own, self._uses(comparison, own), strict=True):
                    if use == "flag":
                        column.replace(exp.cast(column, "boolean"))
                    elif use != "text":
                        self._recast("number" if use == "number" else "time", [column], [])
        days = all(
            own.constants and own.columns == tuple(self._types) and all(map(_ISO_DAY.fullmatch, own.constants))
            for own in self._recasts
        )
        loose = unless_other_date(min(self._types), written) if days and len(self._types) == 1 else None
        return Condition(self._tree.sql("duckdb"), tuple(self._types), tuple(self._recasts), loose)

    def _is_text(self, node: exp.Expr) -> bool:
        kind = self._types.get(node.name) if isinstance(node, exp.Column) and not node.table else None
        return kind is not None and is_text(kind)

    def _gives_text(self, side: exp.Expr) -> bool:
        """Whether it is text from a column. A CAST to text asks for the order of text, so it does not count."""
        if isinstance(side, exp.Column | exp.Cast | exp.Literal) or not any(map(self._is_text, _columns(side))):
            return self._is_text(side)
        outcome = self._try(side, {id(column): "text" for column in _columns(side) if self._is_text(column)})
        return outcome is not None and is_text(outcome.type)

    def _try(self, node: exp.Expr, uses: dict[int, str]) -> pa.Array | None:
        """Its value on a made-up row, with some columns taken as of other types; None if DuckDB refuses."""
        for column in _columns(node):
            column.meta["use"] = uses.get(id(column))
        trial = node.copy()
        trial.transform(lambda part: part if part is trial else _probe(part), copy=False)
        try:
            return sql.evaluate(trial.sql("duckdb"), {name: _made_up(kind) for name, kind in self._types.items()})
        except duckdb.Error:
            return None

    def _compare_texts(self, comparison: exp.Expr) -> bool:
        """Deal with a comparison that has text on all sides."""
        if not isinstance(comparison, _ORDER + _EQUALITY):
            return False
        sides = [side.unnest() for side in comparison.iter_expressions() if not isinstance(side, exp.Null)]
        columns, constants = list(filter(self._gives_text, sides)), [side for side in sides if side.is_string]
        if len(columns) + len(constants) < len(sides):
            return False
        if isinstance(comparison, _ORDER):
            if not constants or any(re.match(rf"[+-]?\d|{LIKE_A_DATE}", leaf.name) for leaf in constants):
                self._recast("order", columns, constants)
        elif not constants or any(_ISO_DAY.match(leaf.name) for leaf in constants):
            self._recast("equality", columns, constants)
        return True

    def _recast(self, use: Use, columns: Sequence[exp.Expr], constants: Sequence[exp.Expr]) -> None:
        name = f"text#{len(self._recasts)}."
        read = tuple(node.name if isinstance(node, exp.Column) else node.sql("duckdb") for node in columns)
        self._recasts.append(Recast(name, use, read, tuple(node.name for node in constants)))
        for place, node in enumerate([*columns, *constants]):
            node.replace(exp.column(f"{name}{place}", quoted=True))

    def _uses(self, comparison: exp.Expr, own: list[exp.Column]) -> tuple[str, ...]:
        """The types, with as much text as can be, under which DuckDB runs the comparison on a made-up row."""
        if all(isinstance(column.parent, _LOGIC) for column in own) and comparison is self._tree:
            return ("flag",) * len(own)
        kinds = ["text", "flag"] if comparison.find(exp.Boolean) else []
        kinds += [kind for kind in _PROBES if kind not in kinds]
        if len(own) <= _TRIED_IN_FULL:
            trials = sorted(product(kinds, repeat=len(own)), key=lambda uses: -uses.count("text"))
        else:
            sums = tuple("number" if isinstance(column.parent, _ARITHMETIC) else "text" for column in own)
            trials = [sums, *((kind,) * len(own) for kind in kinds)]
        working = (
            uses for uses in trials if self._try(comparison, dict(zip(map(id, own), uses, strict=True))) is not None
        )
        return next(working, ("text",) * len(own))


class _Number(_Part):
    def _uses(self, comparison: exp.Expr, own: list[exp.Column]) -> tuple[str, ...]:
        """Text is a number unless a function of text takes it."""
        if comparison is not self._tree:
            return super()._uses(comparison, own)
        likely = tuple("number" if _takes_numbers(column.parent) else "text" for column in own)
        if "text" not in likely:
            return likely
        mixes = product(("text", "number", "time"), repeat=len(own)) if len(own) <= _TRIED_IN_FULL else ()
        for uses in (likely, ("number",) * len(own), *mixes):
            probes = ("digits" if use == "text" else use for use in uses)
            outcome = self._try(comparison, dict(zip(map(id, own), probes, strict=True)))
            if outcome is not None and not is_text(outcome.type):
                return uses
        return likely


def _takes_numbers(node: exp.Expr | None) -> bool:
    if type(node) is exp.Cast:
        return node.is_type(*exp.DataType.NUMERIC_TYPES)
    return isinstance(node, (exp.Paren, *_ARITHMETIC))


def _columns(tree: exp.Expr) -> list[exp.Column]:
    return [column for column in tree.find_all(exp.Column) if not column.find_ancestor(exp.Select)]


def _probe(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Predicate):
        return exp.true()
    use = node.meta.get("use")
    return sqlglot.parse_one(_PROBES[use], dialect="duckdb") if use else node


def _made_up(kind: pa.DataType) -> pa.Array:
    number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)
    return array(np.ones(1, np.int8)).cast(kind) if number else pa.nulls(1, kind)
