from decimal import Decimal
from fractions import Fraction

import pytest

import basketry
from basketry.profile.options import Profile
from basketry.rules.options import Rules


def test_each_value_of_a_repeated_share_stays_exact():
    above_half = Fraction(10**20 + 1, 2 * 10**20)
    profile = Profile.parse({"min_support": [above_half, Decimal("0.1"), 0.25]})
    assert profile.min_support == (above_half, Fraction(1, 10), 0.25)
    assert profile.thresholds(20, 20) == [11, 5, 2]
    with pytest.raises(basketry.InputError, match="--min-support cannot be 'half'"):
        Profile.parse({"min_support": [0.5, "half"]})


def test_an_item_is_passed_on_as_it_was_given():
    items = (Decimal("2.60"), 2**70, "tea")
    assert Rules.parse({"min_count": 1, "min_confidence": 1, "exclude": list(items)}).exclude == items
