import pytest

from basketry.transversals.cheapest import search, swaps
from basketry.transversals.cheapest.tree import Tree


@pytest.fixture(params=["tree", "solver"])
def method(request, monkeypatch):
    """Leave small inputs to the methods that large ones need. Gives the seeds to try: a solver takes a process."""
    monkeypatch.setattr(search, "_enumerable", lambda cover: False)
    monkeypatch.setattr(swaps, "improve", lambda *_: iter(()))
    if request.param == "tree":
        return range(120)
    monkeypatch.setattr(Tree, "branch", lambda *_: iter(()))
    return range(0, 12, 2)
