"""Inputs and known answers that many tests share. Nothing here imports basketry."""

import csv
import random
from pathlib import Path

PUBLIC_OPTIONS = {
    "baskets/groceries.csv": {"lines": True},
    "baskets/Groceries_dataset.csv": {"basket": ["Member_number", "Date"], "item": "itemDescription"},
    "baskets/online_retail_by_day": {"basket": "InvoiceNo", "item": "StockCode"},
}


def baskets_of(spec):
    """`"ab*2 c"` is two baskets {a, b} and one {c}."""
    terms = (term.partition("*") for term in spec.split())
    return [list(letters) for letters, _, times in terms for _ in range(int(times or 1))]


def random_baskets(seed, most_items=9, most_baskets=30):
    """Small baskets of integers, from sparse to dense, with repeated and empty ones."""
    rng = random.Random(seed)
    density = rng.uniform(0.2, 0.9)
    chances = {
        item: min(1, density * rng.uniform(0.3, 1.5)) for item in rng.sample(range(100), rng.randint(2, most_items))
    }
    baskets = [[item for item, p in chances.items() if rng.random() < p] for _ in range(rng.randint(2, most_baskets))]
    return [list(chances)[:2], *baskets, *rng.choices(baskets, k=rng.randint(0, 4))]


def known_answers(data, *questions):
    """The rows of answers.tsv for these questions: (file, question, threshold or size, answer)."""
    with Path(data, "answers.tsv").open() as file:
        rows = list(csv.reader(file, delimiter="\t"))[1:]
    return [(name, kind, int(n) if n else None, int(answer)) for name, kind, n, answer in rows if kind in questions]


def public_input(data, name):
    """What to give `read` for a public data set: the source, and the options."""
    if name.startswith("words/"):
        return [list(word) for word in Path(data, name).read_text().split()], {}
    return Path(data, name), PUBLIC_OPTIONS.get(name, {})


def shop_baskets(seed, count, items=40):
    """Baskets of a few items of falling popularity, and often most of one of some bundles."""
    rng = random.Random(seed)
    bundles, odds = [range(first, items, 9) for first in range(9)], [1 / (item + 3) for item in range(items)]
    loose = (rng.choices(range(items), odds, k=rng.randint(1, 4)) for _ in range(count))
    return [sorted({*own, *(item for item in rng.choice(bundles) if rng.random() < 0.4)}) for own in loose]
