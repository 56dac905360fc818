"""From the texts of constraints to the arrays that kernels read."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from basketry.core.mining.constraints import logic, per_set
from basketry.core.mining.constraints.attributes import Attributes
from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.mining.constraints.logic import Atom, Gate
from basketry.core.mining.constraints.per_item import Undefined
from basketry.core.mining.constraints.per_set import SIZE, Bound, Junction, Term, at_least, at_most
from basketry.core.mining.constraints.syntax import parse_all, quoted
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.errors import InputError

MAX_TERMS = 2_000
MAX_CELLS = 20_000_000
"""Terms times profiles, and also the syntax nodes visited to find the items' values."""
_LARGEST = 2**61
_NAMED = 6


class _Part(NamedTuple):
    """One of the things that must all hold, as the user knows it."""

    name: str
    condition: Bound | Junction


@dataclass(frozen=True)
class Compiled:
    """Constraints over all the items of a dictionary."""

    root: Atom | Gate
    profiles: np.ndarray
    kinds: int
    """The number of profiles."""
    faults: dict[int, tuple[str, str]]
    """For each profile that lacks a value: where it is needed, and what is wrong."""
    items: Dictionary

    def ranked(self, codes: np.ndarray) -> Constraints:
        """The constraints on sets of the items `codes`, by their places there."""
        profiles = self.profiles[codes]
        sizes = np.bincount(profiles, minlength=self.kinds)
        self._check_values(codes, sizes)
        root, known = self.root, logic.facts(self.root, sizes)
        if known is None:
            root = Atom(np.zeros(self.kinds, np.int64), -1)
            known = logic.Facts(np.ones(self.kinds, np.bool_), np.zeros(self.kinds, np.bool_))
        atoms = list(logic.atoms(root))
        if not atoms:
            return Constraints.none(len(codes))
        coefficients = np.stack([atom.coefficients for atom in atoms])
        return Constraints(
            profiles,
            coefficients,
            np.array([atom.bound for atom in atoms], np.int64),
            np.minimum(coefficients, 0) @ (sizes * ~known.banned),
            logic.jumps(root),
            known.banned[profiles],
            np.flatnonzero(known.required[profiles]).astype(np.int32),
        )

    def _check_values(self, codes: np.ndarray, sizes: np.ndarray) -> None:
        """An item needs its values unless the other constraints keep it out of every answer."""
        if not self.faults or (known := logic.facts(logic.without_guesses(self.root), sizes)) is None:
            return
        lacking = codes[np.isin(self.profiles[codes], [kind for kind in self.faults if not known.banned[kind]])]
        if len(lacking):
            where, cause = self.faults[self.profiles[lacking.min()]]
            others = f" (like {len(lacking) - 1:,} more)" if len(lacking) > 1 else ""
            raise InputError(f"{where}: the item {self.items.label(lacking.min())!r}{others} {cause}")


def compile_constraints(
    texts: Sequence[str],
    attributes: Any,
    items: Dictionary,
    *,
    require: Iterable[int] = (),
    exclude: Iterable[int] = (),
    min_size: int = 1,
    max_size: int | None = None,
) -> Compiled:
    """The keywords are other options' demands. They are only checked for contradictions with the constraints."""
    sources, table = parse_all(texts), Attributes(attributes, items)
    table.look_up(sources)
    parts = [
        _Part(quoted(source.segment(node)), per_set.Reader(source, table).condition(node))
        for source in sources
        for node in _conjuncts(source.tree)
    ]
    stated = len(parts)
    terms = [term for part in parts for term in _terms(part.condition)]
    if len(terms) > MAX_TERMS:
        raise InputError(f"the constraints have {len(terms):,} sums and items, and the limit is {MAX_TERMS:,}")
    named = {term for term in terms if isinstance(term, int)}
    parts += [_Part(f"--require {items.label(code)!r}", at_least(int(code), 1)) for code in list(require)[:100]]
    parts += [_Part(f"--exclude {items.label(code)!r}", at_most(int(code), 0)) for code in exclude if code in named]
    parts += [_Part(f"a size of at least {min_size}", at_least(SIZE, min_size))] if min_size > 1 else []
    parts += [_Part(f"a size of at most {max_size}", at_most(SIZE, max_size))] if max_size else []

    values = _Values(table, [term for part in parts for term in _terms(part.condition)])
    nodes = [values.node(part.condition, part.name) for part in parts]
    core = logic.contradiction(nodes, values.sizes)
    if len(core) > 1 and core[0] < stated:
        names = [parts[place].name for place in core[:_NAMED]] + [f"{len(core) - _NAMED} more"] * (len(core) > _NAMED)
        raise InputError(f"these constraints contradict each other: {', '.join(names[:-1])} and {names[-1]}")
    return Compiled(_gate(True, nodes[:stated]), values.profiles, len(values.sizes), values.faults, items)


def _conjuncts(node: ast.expr) -> list[ast.expr]:
    return node.values if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And) else [node]


def _terms(condition: Bound | Junction) -> Iterator[Term]:
    if isinstance(condition, Bound):
        yield from condition.excess.terms
    else:
        for part in condition.parts:
            yield from _terms(part)


def _gate(every: bool, parts: list[Atom | Gate]) -> Gate:
    """A gate without empty gates inside. An empty one is a constant: true if `every`."""
    constants = [part for part in parts if isinstance(part, Gate) and not part.parts]
    if any(constant.every != every for constant in constants):
        return Gate(not every, [])
    return Gate(every, [part for part in parts if isinstance(part, Atom) or part.parts])


def _refine(kinds: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Number the distinct pairs of a kind and a key, which is at least -1."""
    return np.unique(kinds * (int(keys.max(initial=0)) + 2) + keys + 1, return_inverse=True)[1]


class _Values:
    """Exact integer coefficients. Items with the same cells share a profile, and are worked out once."""

    def __init__(self, table: Attributes, terms: list[Term]) -> None:
        self._columns = table.columns
        kinds = np.zeros(len(table.items), np.int64)
        named = sorted({term for term in terms if isinstance(term, int)})
        kinds[named] = np.arange(len(named)) + 1
        for column in self._columns.values():
            kinds = _refine(kinds, column.places)
        _, self._examples, kinds, self.sizes = np.unique(kinds, True, True, True)
        self.profiles = kinds.astype(np.int32)
        self.faults: dict[int, tuple[str, str]] = {}
        self._cells = 0
        self._spend(len(terms) * len(self.sizes))

    def node(self, condition: Bound | Junction, name: str) -> Atom | Gate:
        if isinstance(condition, Junction):
            return _gate(condition.every, [self.node(part, name) for part in condition.parts])
        if not condition.excess.terms:
            return Gate(condition.excess.constant < 0 or not (condition.strict or condition.excess.constant), [])
        too_fine = InputError(f"--constraint {name}: its sums need more than 18 digits; try round(price, 2) in them")
        total, scale, guessed = np.zeros(len(self.sizes), object), 1, False
        for term, factor in condition.excess.terms.items():
            values, places, lacks = self._measure(term)
            wider, guessed = scale, guessed or lacks
            for denominator in {value.denominator * factor.denominator for value in values}:
                if (wider := math.lcm(wider, denominator)) > _LARGEST**8:
                    raise too_fine
            total = total * (wider // scale) + np.array([int(v * factor * wider) for v in values], object)[places]
            scale = wider
        unit = math.gcd(*total) or 1
        if np.abs(total // unit) @ self.sizes.astype(object) >= _LARGEST:
            raise too_fine
        limit = -condition.excess.constant * scale / unit
        bound = math.ceil(limit) - 1 if condition.strict else math.floor(limit)
        return Atom((total // unit).astype(np.int64), max(-_LARGEST, min(bound, _LARGEST)), guessed)

    def _measure(self, term: Term) -> tuple[list[Fraction | int], np.ndarray, bool]:
        """A term's distinct values, each profile's place among them, and whether any is a guess."""
        places = np.zeros(len(self.sizes), np.int64)
        if isinstance(term, int):
            places[self.profiles[term]] = 1
            return [0, 1], places, False
        columns = {key: self._columns[key] for key in term.columns}
        for column in columns.values():
            places = _refine(places, column.places[self._examples])
        examples = self._examples[np.unique(places, return_index=True)[1]]
        self._spend(len(examples) * sum(isinstance(node, ast.expr) for node in ast.walk(term.node or ast.Pass())))
        values: list[Fraction | int] = []
        causes = {}
        for place, code in enumerate(examples):
            try:
                values.append(term.of({key: column.values[column.places[code]] for key, column in columns.items()}))
            except Undefined as error:
                values.append(0)
                causes[place] = str(error)
        where = term.source.where(term.node) if causes and term.source and term.node else ""
        for kind in np.flatnonzero(np.isin(places, list(causes))).tolist():
            self.faults.setdefault(kind, (where, causes[places[kind]]))
        return values, places, bool(causes)

    def _spend(self, cells: int) -> None:
        self._cells += cells
        if self._cells > MAX_CELLS:
            raise InputError(
                f"the constraints are too large for {len(self.sizes):,} distinct rows of --attributes: "
                f"their terms times those rows may be at most {MAX_CELLS:,}"
            )
