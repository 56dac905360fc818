"""A made-up grocery shop, for trying basketry out."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from basketry.core.model.errors import InputError
from basketry.demo import till
from basketry.demo.grocer import AISLE_OF, NAMES, STORES, purchases

FIRST_DAY, DAYS = np.datetime64("2026-01-01"), 28


def write_shop(folder: str | os.PathLike[str], baskets: int = 28_000, seed: int = 0) -> None:
    """Write `products.csv`, and the sales twice: `sales/` has a row for each receipt, `sales.csv` for each item.

    `export.csv` has as many other receipts, of two months, with quantities, prices and returns. `catalogue.csv` has the
    aisle and the department of each of its products.
    """
    folder = Path(folder)
    if any((folder / name).exists() for name in ("sales", "sales.csv", "products.csv", "export.csv", "catalogue.csv")):
        raise InputError(f"{folder} already holds sales or products: choose another folder")
    rng = np.random.default_rng(seed)
    receipts, products = np.nonzero(purchases(rng, baskets))
    items = pa.ListArray.from_arrays(np.searchsorted(receipts, np.arange(baskets + 1)), NAMES[products])
    days = FIRST_DAY + np.arange(baskets) * DAYS // baskets
    sales = pa.table(
        {"receipt": np.arange(baskets) + 1, "day": days, "store": rng.choice(STORES, baskets), "items": items}
    )
    parquet.write_to_dataset(sales, folder / "sales", ["day"], basename_template="part-{i}.parquet")
    csv.write_csv(
        sales.drop_columns("items").take(receipts).append_column("product", items.values), folder / "sales.csv"
    )
    dear = np.isin(list(AISLE_OF.values()), ("wine", "coffee", "meat"))
    prices = np.round(rng.uniform(0.6, 4, len(NAMES)) * np.where(dear, 3, 1), 2)
    csv.write_csv(
        pa.table({"product": NAMES, "price": prices, "category": list(AISLE_OF.values())}), folder / "products.csv"
    )
    plain = csv.WriteOptions(quoting_style="none")
    csv.write_csv(till.export(rng, baskets, prices), folder / "export.csv", plain)
    csv.write_csv(till.catalogue(), folder / "catalogue.csv", plain)
