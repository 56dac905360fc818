"""`--where`, taken apart into conditions, with each use of a text column understood."""

import re
from collections.abc import Iterator, Sequence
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
_PASS_ON = (exp.Paren, exp.Coalesce, exp.Greatest, exp.Least, exp.Nullif)
_LOGIC = (exp.Connector, exp.Not, exp.Paren)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod, exp.Neg, exp.Abs)
_PROBES = {"text": "'x'::VARCHAR", "number": "7::BIGINT", "time": "'2000-01-01'::TIMESTAMP", "flag": "true"}
_TRIED_IN_FULL = 4
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def conditions_of(where: str, schema: pa.Schema) -> list[Condition]:
    """The parts between its ANDs, in their order. A column that the schema lacks keeps the name that was written."""
    try:
        tree = sqlglot.parse_one(where, dialect="duckdb", into=exp.Condition).unnest()
        parts = tree.flatten() if isinstance(tree, exp.And) else [tree]
        return [_Part(exp.Paren(this=part.copy()), schema).condition() for part in parts]
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        details = getattr(error.__cause__ or error, "errors", None)
        cause = f"near {details[0]['highlight']!r}" if details else first_line(error)
        raise InputError(f"--where is not a condition in SQL: {cause}") from error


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
        days = all(own.constants and all(map(_ISO_DAY.fullmatch, own.constants)) for own in self._recasts)
        loose = unless_other_date(min(self._types), written) if days and len(self._types) == 1 else None
        return Condition(self._tree.sql("duckdb"), tuple(self._types), tuple(self._recasts), loose)

    def _is_text(self, node: exp.Expr) -> bool:
        kind = self._types.get(node.name) if isinstance(node, exp.Column) and not node.table else None
        return kind is not None and is_text(kind)

    def _compare_texts(self, comparison: exp.Expr) -> bool:
        """Deal with a comparison that has text on all sides."""
        if not isinstance(comparison, _ORDER + _EQUALITY):
            return False
        leaves = [leaf for leaf in _leaves(comparison) if not isinstance(leaf, exp.Null)]
        columns, constants = list(filter(self._is_text, leaves)), [leaf for leaf in leaves if leaf.is_string]
        if len(columns) + len(constants) < len(leaves):
            return False
        if isinstance(comparison, _ORDER):
            if not constants or any(re.match(rf"[+-]?\d|{LIKE_A_DATE}", leaf.name) for leaf in constants):
                self._recast("order", columns, constants)
        elif not constants or any(_ISO_DAY.match(leaf.name) for leaf in constants):
            self._recast("equality", columns, constants)
        return True

    def _recast(self, use: Use, columns: Sequence[exp.Expr], constants: Sequence[exp.Expr]) -> None:
        name = f"{columns[0].name}#{len(self._recasts)}."
        self._recasts.append(Recast(name, use, *(tuple(node.name for node in nodes) for nodes in (columns, constants))))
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
        row = {name: _made_up(kind) for name, kind in self._types.items()}
        for uses in trials:
            for column, use in zip(own, uses, strict=True):
                column.meta["use"] = use
            trial = comparison.copy()
            trial.transform(lambda node, trial=trial: node if node is trial else _probe(node), copy=False)
            try:
                sql.evaluate(trial.sql("duckdb"), row)
            except duckdb.Error:
                continue
            return uses
        return ("text",) * len(own)


def _columns(tree: exp.Expr) -> list[exp.Column]:
    return [column for column in tree.find_all(exp.Column) if not column.find_ancestor(exp.Select)]


def _leaves(node: exp.Expr) -> Iterator[exp.Expr]:
    for child in node.iter_expressions():
        yield from _leaves(child) if isinstance(child, _PASS_ON) else [child]


def _probe(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Predicate):
        return exp.true()
    use = node.meta.get("use")
    return sqlglot.parse_one(_PROBES[use], dialect="duckdb") if use else node


def _made_up(kind: pa.DataType) -> pa.Array:
    number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)
    return array(np.ones(1, np.int8)).cast(kind) if number else pa.nulls(1, kind)
