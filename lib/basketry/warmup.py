"""Compile the kernels ahead of their first use, by asking small questions."""

import random
import tempfile
from pathlib import Path
from typing import Any

from basketry.baskets import read

_QUESTIONS: list[tuple[str, dict[str, Any]]] = [
    ("pairs", {"min_count": 2}),
    *(("itemsets", {"min_count": 3, "kind": kind}) for kind in ("closed", "maximal", "all", "generators", "rare")),
    *(("itemsets", {"min_count": 20, "solver": solver}) for solver in ("dpll", "cdcl")),
    ("itemsets", {"min_count": 3, "constraint": "not has('1')"}),
    ("top", {"size": 3}),
    ("top", {"size": 3, "sampler": "anneal"}),
    ("rules", {"min_count": 3, "min_confidence": 0.5}),
    ("recommend", {"min_count": 3, "min_confidence": 0.5}),
    ("transversals", {}),
    *(("transversals", {"sample": 5, "method": method}) for method in ("uniform", "local-search")),
]


def compile_kernels() -> None:
    rng = random.Random(0)
    baskets = [rng.sample(range(14), 5) for _ in range(120)]
    with tempfile.TemporaryDirectory() as folder:
        lines = Path(folder, "baskets.dat")
        lines.write_text("".join(" ".join(map(str, basket)) + "\n" for basket in baskets))
        for name, options in _QUESTIONS:
            result = getattr(read(lines), name)(**options)
            result.count()
            result.to_arrow()
    long = [{"basket": str(number), "item": item} for number, basket in enumerate(baskets * 5) for item in basket]
    read(long, basket="basket", item="item", memory="8KB").itemsets(min_count=50).count()
