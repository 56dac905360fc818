"""How well a sample stands for all minimal transversals, by the three criteria of Nourine, Quilliot and Toussaint."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.sampling import uniform

_WHOLE = 100_000
_WHOLE_CELLS = 20_000_000
_INDEPENDENT, _INDEPENDENT_IN_A_GROUP = 2000, 500
"""What an estimate of the whole is worth. Groups are many, and chains check no fewer sets than the second number."""


def compared(lake: Lake, graph: Hypergraph, sets: Rows, caller: Run, most_items: int | None = None) -> dict[str, Any]:
    """For rows of codes. `most_items` keeps the item lists to the commonest unforced; the distance is over all."""
    run = Run(caller.seed + 1, deadline=caller.deadline)  # Another seed, so that a sample is not compared with itself.
    wanted = max(min(_WHOLE, _WHOLE_CELLS // (int(sets.lengths().max(initial=0)) + 1)), 1)
    independent = _INDEPENDENT_IN_A_GROUP if lake.within else _INDEPENDENT
    try:
        whole = graph.coded(uniform.reference(lake, graph, wanted, independent, run, hasty=bool(lake.within)))
        reference = {"complete": "exact", "sampled": "estimated", "heuristic": "rough"}.get(run.outcome)
    except uniform.NotUniformError:
        whole, reference = sets, None
    sides = [sets, whole] if reference else [sets]
    items = _compare(sides, lambda rows: rows.items, largest=True)
    shown = np.argsort(-np.maximum(items["sample"], items["whole"] or 0), kind="stable")
    if most_items:
        shown = shown[~np.isin(items["values"], graph.forced)[shown]][:most_items]
    shown = np.sort(shown)
    items |= {key: [items[key][k] for k in shown] for key in ("values", "sample", "whole") if items[key]}
    return {
        "reference": reference,
        "size": _compare(sides, Rows.lengths),
        "item": items | {"values": [lake.items.label(code) for code in items["values"]]},
        "rank": _compare(sides, partial(_rank_bins, np.sort(graph.codes), len(lake.items))),
    }


def _rank_bins(vertices: np.ndarray, width: int, sets: Rows) -> np.ndarray:
    """Read each set as a binary fraction over the vertices, and say in which of as many equal intervals it lies."""
    digits = np.zeros(width)
    digits[vertices] = np.ldexp(1.0, -1 - np.arange(len(vertices)))
    ranks = np.bincount(np.repeat(np.arange(sets.size), sets.lengths()), digits[sets.items], sets.size)
    return np.minimum(ranks * len(vertices), max(len(vertices) - 1, 0)).astype(np.int64)


def _compare(tables: list[Rows], observe: Callable[[Rows], np.ndarray], largest: bool = False) -> dict[str, Any]:
    """The shares of what is observed in the sample and, if there is a second table, in the whole."""
    sides = [(observe(rows), rows.size) for rows in tables]
    values = np.unique(np.concatenate([seen for seen, _ in sides]))
    shares = [np.bincount(np.searchsorted(values, seen), minlength=len(values)) / max(n, 1) for seen, n in sides]
    gaps = np.abs(shares[0] - shares[-1])
    distance = float(gaps.max(initial=0) if largest else gaps.sum() / 2)
    known = {"whole": shares[-1].tolist(), "distance": distance}
    return {"values": values.tolist(), "sample": shares[0].tolist()} | (
        known if len(tables) > 1 else dict.fromkeys(known)
    )
