"""Changes to the input that must change no number, tried on every metric and its interval."""

from functools import cache

import numpy as np
import pytest

from reportgen.metrics.catalogue import catalogue
from tests.metrics.support import OF_A_USE, awkward, evaluated, numbers, rows_of

PURPOSE = {"cost_fn": 4, "min_recall": 0.4, "min_precision": 0.5, "top_share": 0.6}
both_tasks = pytest.mark.parametrize("classes", [2, 6])


def figures(data, **options):
    binary = np.ndim(data["y_score"]) == 1
    model = evaluated(data, **(PURPOSE if binary else {}), **options).model
    assert {key for key, one in model.metrics.items() if one.value is not None} == {
        one.key for one in catalogue("binary" if binary else "multiclass")
    } - OF_A_USE - (set() if binary else {"expected_cost"})
    found = numbers(model.metrics, ("value", "low", "high", "baseline", "noise"))
    for label, one in enumerate(model.per_class):
        found |= {f"{label}.{key}": value for key, value in numbers(one.metrics).items()}
    if binary:
        found |= {f"recommended.{key}": value for key, value in numbers(model.recommended.metrics).items()}
    return found


@cache
def usual(classes, weight=None):
    return pytest.approx(figures(awkward(classes, 2), weight=weight), rel=1e-6, abs=1e-9)


@both_tasks
@pytest.mark.parametrize("weight", [None, "w"])
def test_row_order(classes, weight):
    shuffled = rows_of(awkward(classes, 2), np.random.default_rng(0).permutation(240))
    assert figures(shuffled, weight=weight) == usual(classes, weight)


@both_tasks
def test_renamed_classes(classes):
    data, names = awkward(classes, 2), np.array(["zebra", "yak", "émeu", "10", "9", "ant"][:classes])
    positive = {"positive": "yak"} if classes == 2 else {}
    assert figures(data | {"y_true": names[data["y_true"]]}, classes=names.tolist(), **positive) == usual(classes)


@pytest.mark.parametrize(("classes", "kind"), [(2, bool), (2, float), (2, str), (6, np.uint8), (6, float), (6, str)])
def test_label_types(classes, kind):
    data = awkward(classes, 2)
    assert figures(data | {"y_true": data["y_true"].astype(kind)}) == usual(classes)


def test_the_order_of_the_classes_moves_no_average():
    random = np.random.default_rng(0)
    data = awkward(6, 2) | {"y_score": random.dirichlet(np.ones(6), 240)}  # A tie would go by the order.
    order = random.permutation(6)
    moved = {"y_true": np.argsort(order)[data["y_true"]], "y_score": data["y_score"][:, order]}
    assert numbers(evaluated(moved).model.metrics) == pytest.approx(numbers(evaluated(data).model.metrics))


@both_tasks
@pytest.mark.parametrize("weight", [None, "w"])
def test_counts_are_repeated_rows(classes, weight):
    data, counts = awkward(classes, 2), np.random.default_rng(0).integers(0, 4, 240)
    repeated = figures(rows_of(data, np.repeat(np.arange(240), counts)), weight=weight)
    assert figures(data | {"n": counts}, count="n", weight=weight) == pytest.approx(repeated, rel=1e-6, abs=1e-9)


@both_tasks
@pytest.mark.parametrize("scale", [1e-12, 3e9])
def test_scaled_weights(classes, scale):
    data = awkward(classes, 2)
    assert figures(data | {"w": data["w"] * scale}, weight="w") == usual(classes, "w")


@both_tasks
def test_equal_weights_are_no_weights(classes):
    assert figures(awkward(classes, 2) | {"w": np.full(240, 0.3)}, weight="w") == usual(classes)


@both_tasks
def test_rows_of_no_weight_shape_nothing(classes):
    data, more = awkward(classes, 2), awkward(classes, 3) | {"w": np.zeros(240)}
    assert figures({name: np.concatenate([data[name], more[name]]) for name in data}, weight="w") == usual(classes, "w")


def test_ranking_depends_only_on_the_order_of_the_scores():
    data = awkward(2, 2)
    margins = numbers(evaluated(data | {"y_score": np.exp(9 * data["y_score"]) - 50}).model.metrics)
    assert {key.split(".")[0] for key in margins} == {"roc_auc", "average_precision", "gini", "ks"}
    probabilities = numbers(evaluated(data).model.metrics)
    assert margins == pytest.approx({key: probabilities[key] for key in margins})
