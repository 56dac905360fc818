"""All that a page tells, gathered from the tables: a view for each group."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from basketry.core.model.errors import BasketryError
from basketry.pipeline.census import Group
from basketry.report import groups as grouped
from basketry.report.catalogue import Catalogue
from basketry.report.changes import Turnover, turnover
from basketry.report.digest import Digest, digest
from basketry.report.heat_map import HeatMap, heat_maps
from basketry.report.kinds import DRAWN, kind_of
from basketry.report.products import Counted, Products
from basketry.report.subject import Section, Subject

_FOLLOWED = ("pairs", "itemsets", "rules", "top")
"""Beside the findings, one section is followed from run to run: the first of these that both have."""

Digests = dict[Group, Digest]


@dataclass(frozen=True)
class View:
    group: Group
    digests: list[Digest]
    products: Products
    before: Products | None
    turnovers: list[Turnover]


@dataclass(frozen=True)
class Contents:
    subject: Subject
    groups: grouped.Groups
    catalogue: Catalogue
    views: list[View]
    heat_maps: dict[Digest, HeatMap]
    obstacle: str | None
    """Why the previous run, or some of it, cannot be compared."""


@dataclass
class _Past:
    counted: Counted | None = None
    baskets: dict[Group, int | None] = field(default_factory=dict)
    turnovers: list[dict[Group, Turnover]] = field(default_factory=list)
    obstacle: str | None = None


def contents_of(subject: Subject, wanted: Sequence[Any], memory: int | None = None) -> Contents:
    sections, catalogue = _drawn(subject), Catalogue()
    groups, counted = grouped.choose(subject, sections, wanted), Counted(subject.census, catalogue)
    shown, learn = list(groups.baskets), not all(map(counted.knows, groups.baskets))

    room = memory and memory // max(len(sections), 1)

    def own(group: Group, section: Section) -> Group:
        return grouped.within(group, groups.by, section) if groups.by else ()

    def own_groups(section: Section) -> list[Group]:
        return list(dict.fromkeys(own(group, section) for group in shown))

    digests = {
        section.name: digest(section, kind_of(section), own_groups(section), catalogue, learn, room)
        for section in sections
    }
    past = _past(subject, groups, digests, catalogue)
    pairs = [digests[section.name] for section in sections if section.question == "pairs"]
    maps = {key: found for each in pairs for key, found in heat_maps(list(each.values()), catalogue).items()}
    views = []
    for group, baskets in groups.baskets.items():
        mine = [digests[section.name][own(group, section)] for section in sections]
        turnovers = [each[group] for each in past.turnovers if group in each]
        earlier = [each.before for each in turnovers]
        before = past.counted.products(group, past.baskets.get(group), earlier) if past.counted else None
        views.append(View(group, mine, counted.products(group, baskets, mine), before, turnovers))
    return Contents(subject, groups, catalogue, views, maps, past.obstacle)


def _drawn(subject: Subject) -> list[Section]:
    return [own for question in DRAWN for own in subject.sections.values() if own.question == question]


def _past(subject: Subject, groups: grouped.Groups, digests: dict[str, Digests], catalogue: Catalogue) -> _Past:
    """An earlier table that is gone must not keep today's report from being written."""
    past, previous = _Past(), subject.previous
    if previous is None:
        return past
    try:
        sections = _drawn(previous)
        if [*map(str.casefold, grouped.columns_of(sections))] != [*map(str.casefold, groups.by)]:
            return _Past(obstacle="it has other groups")
        names = list(map(grouped.name_of, groups.baskets))
        past.baskets = (
            grouped.sizes_of(previous, sections, names)[0] if groups.by else {(): previous.first.record.baskets}
        )
        past.counted = Counted(previous.census, catalogue)
        learn = not all(map(past.counted.knows, groups.baskets))
        shared = [own for own in sections if own.name in digests and _has_counts(own, subject.sections[own.name])]
        patterns = [own for question in _FOLLOWED for own in shared if own.question == question]
        for section in [own for own in shared if own.question == "findings"] + patterns[:1]:
            past.turnovers.append(turnover(section, digests[section.name], catalogue, learn))
    except BasketryError as error:
        past.obstacle = str(error)
    return past


def _has_counts(*sections: Section) -> bool:
    return all("probability" not in section.reading for section in sections)
