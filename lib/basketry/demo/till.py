"""Two months as a till exports them: a row for each line of a receipt, with quantities, prices and returns."""

import numpy as np
import pyarrow as pa

from basketry.demo.grocer import AISLE_OF, DEPARTMENTS, NAMES, STORES, marked, purchases

_FIRST_DAY, _JANUARY, _DAYS = np.datetime64("2025-12-01"), np.datetime64("2026-01-01"), 62
_SKUS = np.char.add("P", (np.arange(len(NAMES)) + 101).astype(str))
_SUBSTITUTES = (("cola", "lemonade"), ("ground coffee", "instant coffee"))


def catalogue() -> pa.Table:
    aisles = list(AISLE_OF.values())
    return pa.table({"sku": _SKUS, "aisle": aisles, "department": list(map(DEPARTMENTS.get, aisles))})


def export(rng: np.random.Generator, baskets: int, prices: np.ndarray) -> pa.Table:
    """Some lines are taken back on the same receipt, and some on a refund receipt, which begins with R."""
    days = _FIRST_DAY + np.arange(baskets) * _DAYS // baskets
    receipts, products = np.nonzero(_with_seasons(rng, purchases(rng, baskets), days >= _JANUARY))
    quantities, luck = rng.geometric(0.7, len(products)), rng.random(len(products))
    voided, refunded = np.flatnonzero(luck < 0.01), np.flatnonzero(luck > 0.995)
    lines = np.concatenate([np.arange(len(products)), voided, refunded])
    order = np.argsort(receipts[lines], kind="stable")
    lines, is_return, is_refund = lines[order], order >= len(products), order >= len(products) + len(voided)
    receipts, products = receipts[lines], products[lines]
    return pa.table(
        {
            "receipt": np.char.add(np.where(is_refund, "R", "S"), (receipts + 100_001).astype(str)),
            "date": days[receipts],
            "store": rng.choice(STORES, baskets)[receipts],
            "sku": _SKUS[products],
            "name": NAMES[products],
            "quantity": np.where(is_return, -1, 1) * quantities[lines],
            "price": np.char.mod("%.2f", prices)[products],
        }
    )


def _with_seasons(rng: np.random.Generator, bought: np.ndarray, in_january: np.ndarray) -> np.ndarray:
    """December has mulled wine. In January pears sell better, and sparkling water goes with limes."""
    for products, share, when in (
        ("red wine, oranges, sugar", 0.03, ~in_january),
        ("sparkling water, limes", 0.02, in_january),
        ("pears", 0.05, in_january),
    ):
        bought |= marked(products) & (when & (rng.random(len(bought)) < share))[:, None]
    for first, second in _SUBSTITUTES:
        bought &= ~(marked(second) & bought[:, marked(first)])
    return bought
