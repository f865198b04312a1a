"""Tallies add: however the rows are cut into chunks, the result is the same."""

import numpy as np
import pytest

from reportgen.load import source
from tests.helpers import binary, multiclass, result_of


def leaves(tree, path=()):
    if isinstance(tree, dict | list):
        for key, branch in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(branch, (*path, key))
    elif path[0] != "provenance":
        yield path, tree


@pytest.mark.parametrize("make", [binary, multiclass])
@pytest.mark.parametrize("more", [{}, {"weight": "w", "count": "n"}, {"cluster": "user", "split": "part"}])
def test_many_chunks_give_the_result_of_one(make, more, monkeypatch):
    random, data = np.random.default_rng(0), make(1500)
    data |= {
        "older": np.where(random.random(1500) < 0.7, data["y_true"], 0),
        "shop": np.sort(random.choice(list("abc"), 1500)),
        "day": np.datetime64("2025-01-01") + np.arange(1500) // 300,
        "w": random.random(1500) + 0.2,
        "n": random.integers(1, 4, 1500),
        "user": random.integers(60, size=1500),
        "part": random.choice(["train", "test", "test"], 1500),
    }
    options = {"compare": "older", "slice": "shop", "time": "day", **more}
    whole = dict(leaves(result_of(data, **options)))
    monkeypatch.setattr(source, "chunk_rows", lambda values_per_row: 211)
    assert dict(leaves(result_of(data, **options))) == {
        path: pytest.approx(leaf, rel=1e-6, abs=1e-9) if isinstance(leaf, float) else leaf
        for path, leaf in whole.items()
    }
