"""Each shard as a DIMACS file that any solver reads, and a JSON file that says what its variables mean."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from pyarrow import fs

from basketry.core.io.locations import Location
from basketry.core.io.sinks.replacing import replacing
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.errors import InputError
from basketry.core.model.schemas import array
from basketry.itemsets.sat.projection import Projection
from basketry.solvers.sat.adders import as_clauses
from basketry.solvers.sat.dimacs import write_cnf
from basketry.solvers.sat.formula import Formula, Variables, each, join


class Plain(NamedTuple):
    """A shard's formula with its sums spelt out as clauses."""

    own: np.ndarray
    weights: np.ndarray
    variables: int
    clauses: np.ndarray


def plain(shard: Projection, formula: Formula) -> Plain:
    variables = Variables(formula.variables)
    sums = [as_clauses(bounded, variables) for bounded in formula.sums]
    clauses = join([each(*formula.pairs.T), formula.clauses, formula.definitions, *sums])
    return Plain(shard.own, shard.weights, variables.used, clauses)


def vacant(path: str) -> Location:
    """The folder, if it is new or empty. Among older shards, the new ones would give a wrong answer."""
    folder = Location.of(path)
    if folder.exists() and (folder.info().is_file or folder.filesystem.get_file_info(fs.FileSelector(folder.path))):
        raise InputError(f"--dimacs {path} exists: name a new or empty folder")
    return folder


def write_shards(folder: Location, shards: Iterable[Plain], items: Dictionary, codes: np.ndarray) -> None:
    for shard in shards:
        name = f"shard-{shard.own[0]:0{len(str(len(codes)))}}"
        labels = items.labels.take(array(codes[shard.own])).to_pylist()
        meanings = {
            "prefix": labels[0],
            "items": dict(enumerate(labels, 1)),
            "baskets": dict(enumerate(shard.weights.tolist(), len(labels) + 1)),
        }
        shown = " ".join(map(str, meanings["items"]))
        with replacing(folder / f"{name}.cnf") as stream:
            write_cnf(stream, shard.variables, shard.clauses, f"c p show {shown} 0\n".encode())
        with replacing(folder / f"{name}.json") as stream:
            stream.write(json.dumps(meanings, default=str).encode() + b"\n")
