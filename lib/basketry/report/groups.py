"""Which groups of `--by` the page shows: those with the most baskets, or those that the user names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from basketry.core.model import grouping
from basketry.core.model.errors import InputError, suggestion
from basketry.pipeline.census import Group, in_order
from basketry.report.coding import split
from basketry.report.subject import Section, Subject

SHOWN = 12


class Groups(NamedTuple):
    by: tuple[str, ...]
    baskets: dict[Group, int | None]
    """Of each group that is shown, if that is known. A run without groups has the one group ()."""
    total: int
    """How many groups the run has."""


def name_of(group: Group) -> str:
    return ", ".join("(none)" if value is None else value for value in group)


def within(group: Group, by: Sequence[str], section: Section) -> Group:
    """The group as a section knows it. A comparison has no column for what it compares."""
    values = dict(zip(map(str.casefold, by), group, strict=True))
    return tuple(values[name.casefold()] for name in section.by)


def columns_of(sections: Sequence[Section]) -> tuple[str, ...]:
    return max((section.by for section in sections), key=len, default=())


def choose(subject: Subject, sections: Sequence[Section], wanted: Sequence[Any]) -> Groups:
    by = columns_of(sections)
    names = [name_of(grouping.texts_of(own if isinstance(own, tuple | list) else [own])) for own in wanted]
    sizes, count = sizes_of(subject, sections, names) if by else ({}, 0)
    if not names:
        whole: dict[Group, int | None] = {(): subject.first.record.baskets}
        return Groups(by, dict(list(sizes.items())[:SHOWN]), count) if sizes else Groups((), whole, 0)
    known = {name_of(group): group for group in sizes}
    for name in names:
        if name not in known:
            cause = f"no rows for {name!r}{suggestion(name, known)}" if known else "no groups"
            raise InputError(f"--group: the run has {cause}")
    return Groups(by, {known[name]: sizes[known[name]] for name in names}, count)


def sizes_of(
    subject: Subject, sections: Sequence[Section], names: Sequence[str] = ()
) -> tuple[dict[Group, int | None], int]:
    """The groups' baskets, largest first, and how many groups there are. The tables tell what the census does not."""
    by, census = columns_of(sections), subject.census
    counted: dict[Group, int | None] = {own.group: own.baskets for own in census.groups} if census else {}
    if census and all(len(group) == len(by) for group in counted):
        if len(counted) == census.group_count or set(names) <= set(map(name_of, counted)):
            return counted, census.group_count
        return _from_tables(sections, by) | counted, census.group_count
    sizes = _from_tables(sections, by)
    return sizes, len(sizes)


def _from_tables(sections: Sequence[Section], by: tuple[str, ...]) -> dict[Group, int | None]:
    """A count over its support is its group's size. Groups for which no row has both come last, by their rows."""
    sizes: dict[Group, int] = {}
    rows = Counter[Group]()
    for section in (own for own in sections if len(own.by) == len(by)):
        telling = ["baskets"] if section.question == "profile" else ["count", "support"]
        telling = telling if set(telling) <= set(section.columns()) - set(section.by) else []
        for batch in section.scan([*section.by, *telling]):
            for group, own in split(batch, section.by):
                rows[group] += len(own)
                if telling and all(told := [own[name][0].as_py() for name in telling]):
                    sizes[group] = round(told[0] / told[1]) if told[1:] else told[0]
    ranked = sorted(rows, key=lambda group: (-sizes.get(group, 0), -rows[group], in_order(group)))
    return {group: sizes.get(group) for group in ranked}
