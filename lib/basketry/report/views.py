"""A run's digests: one view of them, or with `--by` a view for each group that is shown."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.model.errors import InputError, suggestion
from basketry.report import digests
from basketry.report.digests import Digest
from basketry.report.stored import DRAWN, StoredRun, StoredSection

GROUPS = 12
_RULES, _RULES_IN_ALL_GROUPS, _FEWEST_RULES = 4000, 12_000, 400


class Views(NamedTuple):
    shown: dict[Any, dict[str, Digest]]
    """For each group, the digest of each section. A run without groups has the one key None."""
    by: str | None
    groups: int
    """How many groups have rows."""


def views_of(run: StoredRun, wanted: Sequence[Any]) -> Views:
    sections = {name: section for kind in DRAWN for name, section in run.sections.items() if section.question == kind}
    sizes = _group_sizes(list(sections.values()))
    groups = _chosen(sizes, wanted)
    shown: dict[Any, dict[str, Digest]] = {group: {} for group in groups}
    for name, section in sections.items():
        make = _digest_maker(section, len(groups))
        for view, digest in zip(shown.values(), _digest(section, groups, make), strict=True):
            view[name] = digest
    return Views(shown, "".join(run.first.reading.get("by", "")) if sizes else None, len(sizes))


def group_name(value: Any) -> str:
    return "(none)" if value is None else str(value)


def _group_sizes(sections: list[StoredSection]) -> Counter[Any]:
    sizes = Counter[Any]()
    for section in sections:
        for batch in section.batches([section.group.name]) if section.group else ():
            sizes.update(digests.tally(batch.column(0)))
    return sizes


def _chosen(sizes: Counter[Any], wanted: Sequence[Any]) -> list[Any]:
    if not wanted:
        in_order = sorted(sizes, key=lambda group: (group is None, group))
        largest = set(sorted(in_order, key=lambda group: -sizes[group])[:GROUPS])
        return [group for group in in_order if group in largest] or [None]
    known = {group_name(group): group for group in sizes}
    for name in map(group_name, wanted):
        if name not in known:
            cause = f"no rows for {name!r}{suggestion(name, known)}" if known else "no groups"
            raise InputError(f"--group: the run has {cause}")
    return [known[name] for name in dict.fromkeys(map(group_name, wanted))]


def _digest_maker(section: StoredSection, groups: int) -> Callable[[], Digest]:
    makers: dict[str, Callable[[], Digest]] = {
        "profile": digests.Profile,
        "pairs": digests.Pairs,
        "top": digests.Top,
        "itemsets": lambda: digests.Itemsets("expected_count" if "probability" in section.reading else "count"),
        "rules": lambda: digests.Rules(max(_FEWEST_RULES, min(_RULES, _RULES_IN_ALL_GROUPS // groups))),
        "transversals": digests.Transversals,
    }
    return makers[section.question]


def _digest(section: StoredSection, groups: list[Any], make: Callable[[], Digest]) -> list[Digest]:
    made = [make() for _ in groups]
    for digest, batch in _shares(section, groups, made):
        digest.total += len(batch)
        digest.add(batch)
    if isinstance(made[0], digests.Pairs):
        for pairs, batch in _shares(section, groups, made):
            pairs.add_cells(batch)
    return made


def _shares(section: StoredSection, groups: list[Any], made: list[Digest]) -> Iterator[tuple[Any, pa.RecordBatch]]:
    """One pass over a table, in which each digest gets the rows of its group."""
    by, columns = section.group, made[0].columns
    if by is None:
        yield from ((made[0], batch) for batch in section.batches(columns))
        return
    values = pa.array(groups, by.type)
    for batch in section.batches([by.name, *(name for name in columns if name != by.name)]):
        places = pc.index_in(batch.column(0), values)
        for place in digests.tally(places.drop_null()):
            yield made[place], batch.remove_column(0).filter(pc.equal(places, place))
