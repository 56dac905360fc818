"""The one description of a table's columns, settled from those of its files."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from basketry.core.io.values import is_list, plain_type
from basketry.core.model.errors import InputError, first_line


class Names:
    """Finds a column in its own letter case or, failing that, in another."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._exact: dict[str, list[int]] = {}
        self._folded: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._exact.setdefault(name, []).append(place)
            self._folded.setdefault(name.strip().casefold(), []).append(place)

    def places(self, name: str) -> list[int]:
        return self._exact.get(name) or self._folded.get(name.strip().casefold(), [])

    def like(self, name: str) -> list[str]:
        """Its spellings in any letter case."""
        return [self.names[place] for place in self._folded.get(name.strip().casefold(), [])]

    def in_file(self, file: str, wanted: Sequence[str], optional: Iterable[str]) -> list[int | None]:
        """Where a file has each wanted column. One that is not optional must be there."""
        found, spared, asked = [], set(optional), set(wanted)
        for name in wanted:
            places = [at for at in self.places(name) if self.names[at] == name or self.names[at] not in asked]
            if len(places) > 1 and name:
                raise InputError(f"{file} has {len(places)} columns named {name!r}")
            if not places and name not in spared:
                raise InputError(f"{file} has no column {name!r}: {self.listed()}")
            found.append(places[0] if places else None)
        return found

    def listed(self) -> str:
        more = f" and {len(self.names) - 30} more" if self.names[30:] else ""
        return f"the columns are {', '.join(self.names[:30])}{more}"


def list_paths(name: str, kind: pa.DataType, in_list: bool = False) -> list[str]:
    """The ways from a column to lists of plain values, such as `lines.sku`."""
    if is_list(kind) and not in_list:
        return list_paths(name, kind.value_type, True)
    if pa.types.is_struct(kind):
        return [path for field in kind for path in list_paths(f"{name}.{field.name}", field.type, in_list)]
    return [name] if in_list and not pa.types.is_nested(kind) else []


def pandas_indexes(schema: pa.Schema) -> list[str]:
    """The columns that were a data frame's index."""
    return [name for name in (schema.pandas_metadata or {}).get("index_columns", ()) if isinstance(name, str)]


def settled_type(kind: pa.DataType) -> pa.DataType:
    """The type under which every reader hands over a stored column."""
    if is_list(kind):
        return pa.list_(settled_type(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, settled_type(field.type)) for field in kind])
    if pa.types.is_dictionary(kind):
        return settled_type(kind.value_type)
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if pa.types.is_decimal(kind) and kind.precision <= 38:
        return pa.decimal128(kind.precision, kind.scale)
    if getattr(kind, "extension_name", None) in ("arrow.uuid", "arrow.json"):
        return pa.string()
    if kind in (pa.null(), pa.uint64()):
        return kind
    return {pa.date64(): pa.date32(), pa.float16(): pa.float32()}.get(kind) or plain_type(kind)


def unify(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Every column of any file, in a type that holds them all. A clash is noted, and matters only if it is read."""
    fields: list[pa.Field] = []
    for schema in schemas:
        known, own = Names([field.name for field in fields]), set(schema.names)
        for field in schema:
            places = [
                at for at in known.places(field.name) if known.names[at] in {field.name} or known.names[at] not in own
            ]
            kind = settled_type(field.type)
            if not places:
                fields.append(pa.field(field.name, kind))
            elif (before := fields[places[0]]).type != kind:
                wide = _widest(before.type, kind)
                clash = {"clash": f"{before.type} in one file and {kind} in another"}
                fields[places[0]] = before.with_metadata(clash) if wide is None else before.with_type(wide)
    return pa.schema([field.with_type(_without_null(field.type)) for field in fields])


def check_type(field: pa.Field) -> None:
    if clash := (field.metadata or {}).get(b"clash"):
        raise InputError(f"the column {field.name!r} holds {clash.decode()}: write the files alike")


def conform(schema: pa.Schema, batch: pa.RecordBatch) -> pa.RecordBatch:
    """A reader's columns under the settled names and types."""
    columns = batch.columns
    for place, (column, field) in enumerate(zip(columns, schema, strict=True)):
        if column.type != field.type:
            try:
                columns[place] = column.cast(field.type, safe=not pa.types.is_timestamp(column.type))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise InputError(
                    f"cannot read the column {field.name!r} alike in all files: {first_line(error)}"
                ) from error
    return pa.RecordBatch.from_arrays(columns, schema.names)


def _widest(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    if is_list(one) and is_list(other):
        inner = _widest(one.value_type, other.value_type)
        return None if inner is None else pa.list_(inner)
    for a, b in ((one, other), (other, one)):
        if a == pa.string() and (pa.types.is_integer(b) or b == pa.date32()):
            return a
        if pa.types.is_integer(a) and b == pa.bool_():
            return a
        if pa.types.is_timestamp(a) and (b == pa.date32() or b == pa.timestamp("us")):
            return a
    try:
        return pa.unify_schemas([pa.schema([("", one)]), pa.schema([("", other)])], promote_options="permissive")[
            0
        ].type
    except pa.ArrowException:
        return None


def _without_null(kind: pa.DataType) -> pa.DataType:
    return pa.list_(_without_null(kind.value_type)) if is_list(kind) else pa.string() if kind == pa.null() else kind
