"""Inputs at the edges, each with its options, that every format must survive."""

from functools import cache

import numpy as np

import reportgen
from tests.helpers import SAMPLES, binary, counted, multiclass

LONG_NAMES = [f"Очень длинное название категории обращения клиента номер {at} по вопросу оплаты" for at in range(7)]
HOSTILE = ['<script>alert("x")</script>', "<img src=https://example.invalid/x>", "{{ 7 * 7 }} & $x^2$"]


def _perfect():
    truth = np.arange(400) % 3 == 0
    return {"y_true": truth * 1, "y_score": 0.7 * truth + 0.3 * np.random.default_rng(0).random(400)}, {}


def _named(names, rows=700):
    data = multiclass(rows, len(names))
    return data | {"y_true": np.array(names)[data["y_true"]]}, {"classes": names}


def _long_names():
    data, options = _named(LONG_NAMES)
    data["регион"] = np.resize(["Северо-Западный федеральный округ" * 4, "W" * 150, "Юг"], 700)
    return data, options | {"slice": "регион", "title": "Классификатор обращений клиентов " * 4}


def _crowded_page_one():
    """Many findings, and more rules than a page holds."""
    data = binary(900, 0.1, 0.3)
    data |= {"id": np.arange(900) // 2, "older": binary(900, 0.1, 3)["y_score"], "y_score": data["y_score"] ** 0.3}
    rules = [f"recall >= 0.{at}" for at in range(10, 99, 7)]
    return data, {"id": "id", "compare": "older", "cost_fn": 3, "require": rules, "paper": "letter"}


def _many_slices():
    data = binary(20_000)
    return data | {"shop": [f"shop {at % 1000}" for at in range(20_000)]}, {"slice": "shop"}


CASES = {
    "plain": lambda: (SAMPLES / "purchases_synthetic.parquet", {}),
    "review": lambda: (SAMPLES / "purchases_synthetic.parquet", {"config": SAMPLES / "purchases.toml"}),
    "iris": lambda: (SAMPLES / "iris.csv", {"feature": ["sepal_length", "petal_length", "petal_width"]}),
    "perfect": _perfect,
    "useless": lambda: (binary(2000) | {"y_score": np.random.default_rng(5).random(2000)}, {}),
    "inverted margins": lambda: (binary() | {"y_score": -9 * binary()["y_score"]}, {}),
    "twelve rows": lambda: (binary(12, 0.4), {"min_recall": 0.9}),
    "one class": lambda: ({"y_true": [0] * 50, "y_score": np.linspace(0, 0.6, 50)}, {}),
    "rare class": lambda: (counted({("a", "a"): 900, ("b", "b"): 70, ("b", "a"): 10, ("c", "a"): 20}), {"count": "n"}),
    "20 classes": lambda: _named([f"topic.politics.{at}" for at in range(20)], 3000),
    "200 classes": lambda: (multiclass(4000, 200, 3), {}),
    "1000 slices": _many_slices,
    "long names": _long_names,
    "hostile names": lambda: _named(HOSTILE),
    "crowded": _crowded_page_one,
}


@cache
def evaluated(case):
    data, options = CASES[case]()
    return reportgen.evaluate(data, **options)


def saved(evaluation, folder, ending):
    evaluation.save(path := folder / f"report.{ending}")
    return path
