"""What the made-up shop sells, and how its customers choose."""

import numpy as np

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
STORES = np.array(["harbour", "high street", "station"])
DEPARTMENTS = {
    **dict.fromkeys(("dairy", "bakery", "fruit", "vegetables", "meat"), "fresh"),
    **dict.fromkeys(("pantry", "snacks"), "groceries"),
    **dict.fromkeys(("coffee", "drinks", "wine"), "beverages"),
    "household": "non-food",
}
AISLE_OF = {product: aisle for aisle, products in _AISLES.items() for product in products.split(", ")}
NAMES = np.array(list(AISLE_OF))


def marked(products: str) -> np.ndarray:
    return np.isin(NAMES, products.split(", "))


def purchases(rng: np.random.Generator, baskets: int) -> np.ndarray:
    """Who bought what: a few loose products, by popularity, and often most of a meal."""
    popularity = 1 / (np.arange(len(NAMES)) % 10 + 2.0) / (1 + np.arange(len(NAMES)) / 40)
    draw = np.argsort(np.argsort(rng.exponential(size=(baskets, len(NAMES))) / popularity))
    meals = np.array(list(map(marked, _MEALS)))
    odds = 1 / (np.arange(len(meals)) + 3)
    cooked = meals[rng.choice(len(meals), baskets, p=odds / odds.sum())] & (rng.random((baskets, 1)) < 0.55)
    return (draw < 3 + rng.geometric(0.4, (baskets, 1))) | (cooked & (rng.random(cooked.shape) < 0.85))
