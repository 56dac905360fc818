"""Writing small inputs, and seeing what was read from them."""

from collections import Counter

import pytest

import basketry


def contents(baskets):
    """The baskets that were read, each a sorted tuple, with their weights."""
    found = Counter()
    for chunk in baskets.lake.chunks:
        labels = chunk.items.labels.to_pylist()
        for row, weight in enumerate(chunk.rows.weights):
            found[tuple(sorted(labels[code] for code in chunk.rows.row(row)))] += int(weight)
    return found


def bag(baskets):
    return Counter(tuple(sorted(basket)) for basket in baskets)


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def grouped(baskets):
    """Each group's number of baskets."""
    return Counter(value for chunk in baskets.lake.chunks for value in chunk.groups.to_pylist())


def refusal(source, read=basketry.read, **options):
    """The message with which reading stops, as the command shows it."""
    with pytest.raises(basketry.InputError) as raised:
        contents(read(source, **options))
    assert "\n" not in raised.value.flagged
    return raised.value.flagged
