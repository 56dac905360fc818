"""Compile the kernels ahead of their first use, by asking small questions."""

import random
import sys
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

from numba.extending import is_jitted

from basketry.baskets import read
from basketry.cnf.compress import compress_cnf
from basketry.core.model.run import Run
from basketry.numeric_tables import gradual
from basketry.transversals.sampling.estimate import GOAL, estimate
from basketry.transversals.simplify import hypergraph_of

_read: Callable[..., Any] = read
"""The methods that ask questions are made at run time."""

_QUESTIONS: list[tuple[str, dict[str, Any]]] = [
    ("profile", {}),
    ("pairs", {"min_count": 2}),
    *(("itemsets", {"min_count": 3, "kind": kind}) for kind in ("closed", "maximal", "all", "generators", "rare")),
    *(("itemsets", {"min_count": 20, "solver": solver}) for solver in ("dpll", "cdcl")),
    *(
        ("itemsets", {"min_count": 20, "constraint": "not has('1')"} | how)
        for how in ({}, {"kind": "rare"}, {"solver": "dpll"})
    ),
    ("top", {"size": 3}),
    ("top", {"size": 3, "sampler": "anneal"}),
    *(
        ("rules", {"min_count": 3, "min_confidence": 0.5} | which)
        for which in ({}, {"max_consequent": 1, "min_improvement": 0}, {"max_consequent": 1, "max_size": 4})
    ),
    ("recommend", {"min_count": 3, "min_confidence": 0.5}),
    *(("related", {"model": model}) for model in ("ease", "cosine")),
    ("transversals", {"explain": True}),
    *(("transversals", {"cheapest": 1} | share) for share in ({}, {"coverage": 0.8})),
    *(("transversals", {"sample": 5, "method": method}) for method in ("uniform", "diverse", "local-search")),
]


def specialisations() -> list[tuple[str, Any]]:
    """The kernels that this process has called, as `module:name`, with each tuple of types that they were given."""
    modules = [module for name, module in sorted(sys.modules.items()) if name.startswith("basketry.")]
    return [
        (f"{module.__name__}:{name}", types)
        for module in modules
        for name, value in vars(module).items()
        if is_jitted(value) and value.__module__ == module.__name__ and not value.targetoptions.get("forceinline")
        for types in value.signatures
    ]


def compile_kernels() -> None:
    rng = random.Random(0)
    baskets = [rng.sample(range(14), 5) for _ in range(120)]
    with tempfile.TemporaryDirectory() as folder:
        lines = Path(folder, "baskets.dat")
        lines.write_text("".join(" ".join(map(str, basket)) + "\n" for basket in baskets))
        for name, options in _QUESTIONS:
            result = getattr(_read(lines), name)(**options)
            result.count()
            result.to_arrow()
        _read(lines).pairs(min_count=2).write(Path(folder, "pairs.parquet"))
        _read([[0, 1], [2, 3]] * 20).findings().count()
        _read(lines).recommend(rules=_read(lines).related()).count()
        _read([list(range(2000))]).itemsets(min_count=1, kind="generators").to_arrow()
        _read([rng.sample(range(1200), 400) for _ in range(30)]).itemsets(min_count=9, solver="dpll").count()
        if find_spec("igraph"):
            _read([[0, 1], [1, 2], [2, 3], [3, 0]]).itemsets(min_count=1, break_symmetry=True).to_arrow()
        Path(folder, "rows.csv").write_text("basket,item\n1,tea\n")
        _read(Path(folder, "rows.csv"), basket="basket", item="item").counts().count()
        formula = Path(folder, "formula.cnf")
        formula.write_text("p cnf 12 8\n" + "".join(f"1 2 3 4 {last} 0\n" for last in range(5, 13)))
        compress_cnf(formula, Path(folder, "shorter.cnf"))
    path = [[0, 1, 200], *([k, k + 1] for k in range(1, 100))]  # It has twins, and too many transversals to visit.
    _read([*path, [300, 301]]).transversals(count=True).count()
    lake = _read(path[:20]).lake  # Without walks, the estimate goes to the Markov chains and to annealing.
    estimate(lake.engine, hypergraph_of(lake, Run(), canonical=True), Run(), GOAL._replace(work=0, whole_tree_work=0))
    long = [{"basket": str(number), "item": item} for number, basket in enumerate(baskets * 5) for item in basket]
    _read(long, basket="basket", item="item", memory="8KB").itemsets(min_count=50).count()
    sold = [row | {"price": 0.5} for row in long]
    kinds = {"hierarchy": {item: {"kind": item // 3} for item in range(14)}, "level": ["item", "kind"]}
    _read(sold, basket="basket", item="item", value="price", **kinds).itemsets(min_count=200).to_arrow()
    _read({"items": baskets * 2, "side": [0] * 120 + [1] * 120}, by="side").compare(base=0, against=1).count()
    unsure = [row | {"p": 0.5} for row in long]
    _read(unsure, basket="basket", item="item", probability="p").itemsets(kind="all", min_count=20).to_arrow()
    _read(unsure, basket="basket", item="item", value="p", memory="8KB").itemsets(min_value=100).to_arrow()
    _read([rng.sample(range(200), 150) for _ in range(3)]).pairs(min_count=2).count()
    chain = rng.sample(range(300), 300)
    _read([[chain[0], 300, 301], *map(list, pairwise(chain))]).transversals(count=True).count()
    gradual({name: rng.sample(range(20), 20) for name in "xyz"}, min_count=3).to_arrow()
