"""Conditions in DuckDB's SQL, as far as pyiceberg can skip files by them. Any other part lets all rows pass."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

import pyarrow as pa
import sqlglot
from pyiceberg import expressions as ice
from sqlglot import exp

_ANY: Any = ice.AlwaysTrue()
_COMPARISONS: dict[type, Any] = {
    exp.EQ: ice.EqualTo,
    exp.NEQ: ice.NotEqualTo,
    exp.LT: ice.LessThan,
    exp.LTE: ice.LessThanOrEqual,
    exp.GT: ice.GreaterThan,
    exp.GTE: ice.GreaterThanOrEqual,
}
_MIRRORED: dict[type, type] = {exp.LT: exp.GT, exp.LTE: exp.GTE, exp.GT: exp.LT, exp.GTE: exp.LTE}
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?")


class _Untranslatable(Exception):
    pass


def row_filter(tests: Sequence[str], schema: pa.Schema) -> ice.BooleanExpression:
    """Keeps at least the rows that pass all the tests."""
    trees = (sqlglot.parse_one(test, dialect="duckdb") for test in tests)
    return ice.And(_ANY, _ANY, *(_loosened(tree, schema) for tree in trees))


def _loosened(node: Any, schema: pa.Schema) -> Any:
    node = node.unnest()
    if isinstance(node, exp.And | exp.Or):
        join = ice.And if isinstance(node, exp.And) else ice.Or
        return join(*(_loosened(part, schema) for part in node.flatten()))
    with suppress(_Untranslatable, ValueError):
        return _predicate(node, schema)
    return _ANY


def _predicate(node: Any, schema: pa.Schema) -> Any:
    negated = isinstance(node, exp.Not)
    node = node.this.unnest() if negated else node
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
        negated ^= bool(node.args.get("negate"))
        return (ice.NotNull if negated else ice.IsNull)(_field(node.this, schema).name)  # type: ignore[call-arg]
    if isinstance(node, exp.In) and node.expressions:
        field = _field(node.this, schema)
        values = {_value(own, field.type) for own in node.expressions}
        among: Any = ice.NotIn if negated else ice.In
        return among(field.name, values)
    if isinstance(node, exp.Between) and not negated and not node.args.get("symmetric"):
        low, high = node.args["low"], node.args["high"]
        return ice.And(_compared(exp.GTE, node.this, low, schema), _compared(exp.LTE, node.this, high, schema))
    if type(node) not in _COMPARISONS or negated:
        raise _Untranslatable
    if node.this.find(exp.Column):
        return _compared(type(node), node.this, node.expression, schema)
    return _compared(_MIRRORED.get(type(node), type(node)), node.expression, node.this, schema)


def _compared(operator: type, side: Any, constant: Any, schema: pa.Schema) -> Any:
    as_day = type(side) is exp.Cast and side.is_type("date")
    field = _field(side.this if as_day else side, schema)
    if not as_day or pa.types.is_date(field.type):
        return _COMPARISONS[operator](field.name, _value(constant, field.type))
    if not pa.types.is_timestamp(field.type) or operator is exp.NEQ:
        raise _Untranslatable
    day = date.fromisoformat(_value(constant, pa.date32()))
    first, last = (_instant(datetime.combine(day, clock), field.type) for clock in (time.min, time.max))
    return ice.And(
        _ANY if operator in (exp.LT, exp.LTE) else _COMPARISONS[exp.GTE](field.name, first),
        _ANY if operator in (exp.GT, exp.GTE) else _COMPARISONS[exp.LTE](field.name, last),
    )


def _field(node: Any, schema: pa.Schema) -> pa.Field:
    """To pyiceberg, a dot in a name leads into a record."""
    if not isinstance(node, exp.Column) or node.table or "." in node.name or node.name not in schema.names:
        raise _Untranslatable
    if pa.types.is_nested(schema.field(node.name).type):
        raise _Untranslatable
    return schema.field(node.name)


def _value(node: Any, kind: pa.DataType) -> Any:
    """Only where both libraries surely compare alike, which they do not for floats."""
    typed = type(node) is exp.Cast and node.is_type("date", "timestamp", "timestampntz")
    literal = node.this if typed else node
    if pa.types.is_integer(kind) and node.is_int and abs(node.to_py()) < 1 << 63:
        return node.to_py()
    if pa.types.is_string(kind) and node.is_string:
        return node.name
    if literal.is_string and (moment := _ISO.fullmatch(literal.name)):
        if pa.types.is_date(kind) and not moment[1]:
            return date.fromisoformat(literal.name).isoformat()
        if pa.types.is_timestamp(kind) and not (moment[1] and typed and node.is_type("date")):
            return _instant(datetime.fromisoformat(literal.name), kind)
    raise _Untranslatable


def _instant(moment: datetime, kind: pa.DataType) -> str:
    """The local engine works in UTC."""
    return moment.isoformat() + ("+00:00" if kind.tz else "")
