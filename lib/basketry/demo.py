"""A made-up grocery shop, for trying basketry out."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from basketry.core.model.errors import InputError

_AISLES = {
    "dairy": "milk, butter, eggs, yogurt, cheddar, parmesan, mozzarella, cream, feta, brie",
    "bakery": "bread, croissants, baguette, bagels, tortillas, burger buns, muffins, pita, crackers, scones",
    "fruit": "bananas, apples, lemons, limes, strawberries, grapes, oranges, avocados, pears, blueberries",
    "vegetables": "tomatoes, onions, garlic, potatoes, carrots, lettuce, basil, cucumber, peppers, mushrooms",
    "meat": "chicken, minced beef, bacon, sausages, salmon, ham, prawns, pork chops, cod, salami",
    "pantry": "pasta, rice, olive oil, flour, sugar, beans, jam, oats, honey, soy sauce",
    "coffee": "ground coffee, espresso beans, instant coffee, decaf coffee",
    "drinks": "tea, orange juice, cola, sparkling water, lemonade, cocoa",
    "wine": "red wine, white wine, rosé, prosecco",
    "snacks": "crisps, chocolate, biscuits, salsa, olives, peanuts, ice cream, popcorn, hummus, beer",
    "household": "washing-up liquid, bin bags, kitchen roll, soap, toothpaste, batteries, candles, foil",
}
_MEALS = (
    "pasta, tomatoes, basil, parmesan, garlic",
    "ground coffee, croissants, butter, jam, orange juice",
    "tortillas, minced beef, salsa, avocados, limes",
    "red wine, brie, baguette, grapes, olives",
    "burger buns, minced beef, cheddar, lettuce, beer",
    "flour, sugar, eggs, butter, chocolate",
    "salmon, lemons, potatoes, white wine",
    "oats, bananas, honey, yogurt, blueberries",
    "pita, hummus, feta, cucumber",
    "tea, scones, cream, jam",
)
_STORES = np.array(["harbour", "high street", "station"])
FIRST_DAY, DAYS = np.datetime64("2026-01-01"), 28


def write_shop(folder: str | os.PathLike[str], baskets: int = 28_000, seed: int = 0) -> None:
    """Write `products.csv`, and the sales twice: `sales/` has a row for each receipt, `sales.csv` for each item."""
    folder = Path(folder)
    if any((folder / name).exists() for name in ("sales", "sales.csv", "products.csv")):
        raise InputError(f"{folder} already holds sales or products: choose another folder")
    rng = np.random.default_rng(seed)
    category = {product: aisle for aisle, products in _AISLES.items() for product in products.split(", ")}
    names = np.array(list(category))
    receipts, products = np.nonzero(_purchases(rng, names, baskets))
    items = pa.ListArray.from_arrays(np.searchsorted(receipts, np.arange(baskets + 1)), names[products])
    days = FIRST_DAY + np.arange(baskets) * DAYS // baskets
    sales = pa.table(
        {"receipt": np.arange(baskets) + 1, "day": days, "store": rng.choice(_STORES, baskets), "items": items}
    )
    parquet.write_to_dataset(sales, folder / "sales", ["day"], basename_template="part-{i}.parquet")
    csv.write_csv(
        sales.drop_columns("items").take(receipts).append_column("product", items.values), folder / "sales.csv"
    )
    dear = np.isin(list(category.values()), ("wine", "coffee", "meat"))
    prices = np.round(rng.uniform(0.6, 4, len(names)) * np.where(dear, 3, 1), 2)
    csv.write_csv(
        pa.table({"product": names, "price": prices, "category": list(category.values())}), folder / "products.csv"
    )


def _purchases(rng: np.random.Generator, names: np.ndarray, baskets: int) -> np.ndarray:
    """Who bought what: a few loose products, by popularity, and often most of a meal."""
    popularity = 1 / (np.arange(len(names)) % 10 + 2.0) / (1 + np.arange(len(names)) / 40)
    draw = np.argsort(np.argsort(rng.exponential(size=(baskets, len(names))) / popularity))
    meals = np.array([np.isin(names, meal.split(", ")) for meal in _MEALS])
    odds = 1 / (np.arange(len(meals)) + 3)
    cooked = meals[rng.choice(len(meals), baskets, p=odds / odds.sum())] & (rng.random((baskets, 1)) < 0.55)
    return (draw < 3 + rng.geometric(0.4, (baskets, 1))) | (cooked & (rng.random(cooked.shape) < 0.85))
