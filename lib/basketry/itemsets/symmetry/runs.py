"""Searching only among the sets that take the first items of each class.

Cut each basket's items of a class at the first one that it lacks. Such sets keep their counts, and since an item now
implies those before it, they are the only closed sets. For `--kind all`, an item is read as the whole run up to it,
and a constraint allows one item of each class.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.mining.constraints.kernel import REJECT, Constraints
from basketry.core.mining.request import Request
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.encoded import Encoded
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.schemas import array
from basketry.itemsets.symmetry.kernel import keep_runs
from basketry.itemsets.symmetry.orbits import Orbits

_MOST_ATOMS = 32


def cut_to_runs(lake: Lake, orbits: Orbits, codes: np.ndarray) -> Lake:
    """The baskets over `codes`, with their runs alone."""
    numbers = np.sort(orbits.numbers[codes])
    own = orbits.codes[numbers]
    cut = partial(_cut, lake.items.labels.take(array(own)), orbits.places[numbers])
    return lake.part(lake.engine, lake.rows(own).each(cut).keep())


def _cut(labels: pa.Array, places: np.ndarray, rows: Rows) -> Encoded:
    keep_runs(rows, places)
    rows = rows._replace(items=rows.items[: rows.offsets[-1]]).merge_equal(copy=True)
    return Encoded(rows, Dictionary(labels, rows.item_counts(len(labels))))


def run_lengths(orbits: Orbits, numbers: np.ndarray) -> np.ndarray:
    """How many items each of these is read as. Each class costs every step a test, so only the largest are read so."""
    classes = orbits.classes[numbers]
    sizes = np.bincount(classes)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_ATOMS]
    return np.where(np.isin(classes, largest), orbits.places[numbers] + 1, 1)


def over_runs(request: Request, classes: np.ndarray, lengths: np.ndarray) -> Request:
    """The request for ranks that are read as runs. Interchangeable items have the same coefficients."""
    theirs = request.constraints or Constraints.none(len(lengths))
    read = np.unique(classes[lengths > 1])
    keys = np.column_stack([theirs.profiles, np.where(np.isin(classes, read), classes, -1), lengths])
    kinds, profiles = np.unique(keys, axis=0, return_inverse=True)
    profile, own, length = kinds.T
    atoms, bounds = [own == k for k in read], [1] * len(read)
    if request.max_size < len(lengths):
        atoms, bounds = [*atoms, length], [*bounds, request.max_size]
    if request.min_size > 1:
        atoms, bounds = [*atoms, -length], [*bounds, -request.min_size]
    coefficients = np.vstack([*atoms, theirs.coefficients[:, profile] * length]).astype(np.int64, order="C")
    jumps = [[REJECT, atom + 1] for atom in range(len(atoms))]
    required = [k for k in request.required if lengths[k] == lengths[classes == classes[k]].max()]
    ours = Constraints(
        profiles.astype(np.int32).ravel(),
        coefficients,
        np.append(bounds, theirs.bounds),
        np.append(np.minimum(coefficients[: len(atoms)], 0) @ np.bincount(profiles.ravel()), theirs.floors),
        np.vstack([jumps, np.where(theirs.jumps == REJECT, REJECT, theirs.jumps + len(atoms))]).astype(np.int32),
        theirs.banned,
        np.array(required, np.int32),
    )
    return replace(request, min_size=1, required=tuple(required), constraints=ours)


def spelt_out(sets: Rows, numbers: np.ndarray, lengths: np.ndarray) -> Rows:
    """Sets of ranks as unsorted sets of item numbers."""
    own = lengths[sets.items]
    ends = offsets_of(own)
    items = np.repeat(numbers[sets.items] + ends[:-1], own) - np.arange(ends[-1])
    return Rows.of(ends[sets.offsets], items, sets.weights)
