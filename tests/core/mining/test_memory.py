"""Each question keeps to `--memory`, or is refused with a size that would do."""

import re
import subprocess
import sys

import pytest

import basketry
from basketry.core.mining import memory

LONG = "[list(range(6000))]"
RANDOM = "[random.Random(seed).sample(range(200), 100) for seed in range(400)]"
PEAK = """
import random, resource, basketry
baskets = basketry.read({}, memory="200MB", threads=2)
baskets.lake
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
try:
    baskets.{}.count()
except basketry.InputError as error:
    assert "memory" in str(error)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) >> 10)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read in Linux's unit")
@pytest.mark.parametrize(
    ("baskets", "question"),
    [
        (LONG, "pairs(min_count=1, top_per_item=2)"),
        (RANDOM, "itemsets(kind='rare', min_count=5, count=True, timeout=3)"),
        (RANDOM, "rules(min_count=50, min_confidence=0.9)"),
        (LONG, "top(size=100, k=5_000_000)"),
        (LONG, "itemsets(kind='all', min_count=1, limit=7000)"),
    ],
    ids=["pairs", "rare", "rules", "top", "all"],
)
def test_the_peak_stays_within_the_limit(baskets, question):
    def growth():
        command = [sys.executable, "-c", PEAK.format(baskets, question)]
        return int(subprocess.run(command, capture_output=True, check=True).stdout)

    assert growth() < 260 or growth() < 260  # The first run may have had to compile.


@pytest.mark.parametrize(
    ("question", "options", "what"),
    [
        ("pairs", {"min_count": 1, "top_per_item": 30}, "the pairs to keep"),
        ("itemsets", {"min_count": 1, "kind": "maximal"}, "the frequent pairs"),
        ("top", {"size": 3, "k": 900}, "the frequent pairs|the best 900 rows"),
        ("rules", {"min_count": 1, "min_confidence": 1, "max_size": 2, "top": 3000}, "the frequent pairs"),
    ],
)
def test_a_refusal_names_a_size_that_would_do(monkeypatch, question, options, what):
    monkeypatch.setattr(memory, "LEAST_ROOM", 20_000)
    baskets = [list(range(60))] * 2
    expected = getattr(basketry.read(baskets), question)(**options).to_arrow()
    with pytest.raises(basketry.InputError, match=what) as refused:
        getattr(basketry.read(baskets, memory="1KB"), question)(**options).to_arrow()
    enough = re.search(r"\d+MB", str(refused.value))[0]
    assert getattr(basketry.read(baskets, memory=enough), question)(**options).to_arrow() == expected
