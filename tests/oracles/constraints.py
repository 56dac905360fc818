"""Random constraints, each as a text and as a function that says what the text means."""

import operator
from decimal import Decimal
from fractions import Fraction

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
MEASURES = {
    "price": lambda row: Fraction(row["price"]),
    "2 * price - 0.1": lambda row: 2 * Fraction(row["price"]) - Fraction(1, 10),
    "price / 3 if category == 'wine' else 0": lambda row: Fraction(row["price"]) / 3 * (row["category"] == "wine"),
    "stock or -1": lambda row: Fraction(row["stock"] or -1),
}
CONDITIONS = {
    "category == 'wine'": lambda row: row["category"] == "wine",
    "category not in ('tea', 'wine')": lambda row: row["category"] not in ("tea", "wine"),
    "0 < price <= 0.3 or category is None": lambda row: (
        0 < Fraction(row["price"]) <= Fraction(3, 10) or row["category"] is None
    ),
    "not stock": lambda row: not row["stock"],
}
STATISTICS = {"sum": sum, "min": min, "max": max, "avg": lambda values: sum(values) / len(values)}


def random_attributes(rng, items):
    return [
        {
            "item": item,
            "price": str(Decimal(rng.randint(-3, 9)) / 10),
            "category": rng.choice(["wine", "tea", "milk", None]),
            "stock": rng.choice([0, 1, 2, None]),
        }
        for item in items
    ]


def random_constraint(rng, attributes, depth=2):
    """The function takes the attribute rows of a set's items."""
    if depth and rng.random() < 0.6:
        word = rng.choice(["and", "or", "or", "not"])
        parts = [random_constraint(rng, attributes, depth - 1) for _ in range(rng.randint(2, 3))]
        if word == "not":
            return f"not ({parts[0][0]})", lambda rows: not parts[0][1](rows)
        combine = all if word == "and" else any
        return f" {word} ".join(f"({text})" for text, _ in parts), lambda rows: combine(test(rows) for _, test in parts)
    item, other = (rng.choice(attributes) for _ in range(2))
    (sign, compare), (condition, meets) = (rng.choice(list(table.items())) for table in (COMPARISONS, CONDITIONS))
    (name, statistic), (measure, value) = (rng.choice(list(table.items())) for table in (STATISTICS, MEASURES))
    limit, few = Decimal(rng.randint(-2, 12)) / 10, rng.randint(0, 3)

    def amount(rows):
        return statistic(list(map(value, rows)))

    choices = {
        f"has({item['item']!r})": lambda rows: item in rows,
        f"has({item['item']!r}, {other['item']!r})": lambda rows: item in rows and other in rows,
        f"{name}({measure}) {sign} {limit}": lambda rows: compare(amount(rows), Fraction(limit)),
        f"{limit} {sign} {name}({measure}) < 2": lambda rows: (
            compare(Fraction(limit), amount(rows)) and amount(rows) < 2
        ),
        f"count({condition}) {sign} {few}": lambda rows: compare(sum(map(meets, rows)), few),
        f"sum({measure}) - has({item['item']!r}) {sign} size / 4": lambda rows: compare(
            sum(map(value, rows)) - (item in rows), Fraction(len(rows), 4)
        ),
        f"any({condition})": lambda rows: any(map(meets, rows)),
        f"all({condition})": lambda rows: all(map(meets, rows)),
        f"size not in (2, {few})": lambda rows: len(rows) not in (2, few),
    }
    return rng.choice(list(choices.items()))
