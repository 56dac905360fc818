"""Random choices in kernels. Dice are one counter, so a stream depends on its seed alone."""

import numpy as np

from basketry.core.native.jit import mix, step


def seeded(seed: int) -> np.ndarray:
    return np.array([seed], np.uint64)


@step
def roll(dice: np.ndarray, sides: int) -> int:
    """A number below `sides`, each as likely."""
    return int(_fraction(dice) * sides)


@step
def happens(dice: np.ndarray, chance: float) -> bool:
    """True with this chance, and always if it is 1 or more."""
    return _fraction(dice) < chance


@step
def choose(dice: np.ndarray, running: np.ndarray, count: int) -> int:
    """A place below `count`, as likely as its weight. `running` holds the running totals of the weights."""
    point, place = _fraction(dice) * running[count - 1], 0
    for before in range(count - 1):
        place += running[before] <= point
    return place


@step
def fraction_of(word: np.uint64) -> float:
    """A random word as a number from 0 up to 1."""
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53


@step
def _fraction(dice: np.ndarray) -> float:
    dice[0] += np.uint64(0x9E3779B97F4A7C15)
    return fraction_of(mix(dice[0]))
