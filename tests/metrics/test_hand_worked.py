"""Small cases whose answers are fractions that can be checked on paper."""

import math

import numpy as np
import pytest

from reportgen.metrics.catalogue import catalogue, find_metric
from tests.helpers import counted
from tests.metrics.support import evaluated, table_of


def assert_parts(metrics, part, **expected):
    assert {key: getattr(metrics[key], part) for key in expected} == pytest.approx(expected, abs=1e-12)


def test_a_binary_table():
    metrics = evaluated(table_of(tn=10, fp=4, fn=2, tp=4), count="n", cost_fn=3).model.metrics
    assert_parts(metrics, "value", accuracy=14 / 20, balanced_accuracy=29 / 42, precision=1 / 2, recall=2 / 3)
    assert_parts(metrics, "value", specificity=5 / 7, npv=5 / 6, fpr=2 / 7, fnr=1 / 3, f1=4 / 7, f2=5 / 8)
    assert_parts(metrics, "value", mcc=32 / math.sqrt(8 * 6 * 14 * 12), kappa=8 / 23, expected_cost=(4 + 3 * 2) / 20)
    assert metrics["f0.5"].value == pytest.approx(10 / 19)


def test_binary_baselines():
    metrics = evaluated(table_of(tn=10, fp=4, fn=2, tp=4), count="n", cost_fn=3).model.metrics
    assert_parts(metrics, "baseline", accuracy=14 / 20, npv=14 / 20, balanced_accuracy=1 / 2, mcc=0, kappa=0)
    assert_parts(metrics, "baseline", precision=6 / 20, f1=12 / 26, expected_cost=14 / 20)  # By flagging every row.
    assert_parts(metrics, "baseline", recall=8 / 20, fpr=8 / 20, specificity=12 / 20, fnr=12 / 20)  # By guessing.


def test_scores_with_a_tie_across_the_classes():
    metrics = evaluated({"y_true": [1, 1, 0, 1, 0], "y_score": [0.9, 0.6, 0.6, 0.3, 0.2]}).model.metrics
    assert_parts(metrics, "value", roc_auc=4.5 / 6, gini=1 / 2, average_precision=(1 + 2 / 3 + 3 / 4) / 3, ks=1 / 2)
    assert_parts(metrics, "value", brier=1.06 / 5, log_loss=-math.log(0.9 * 0.6 * 0.4 * 0.3 * 0.8) / 5)
    assert_parts(metrics, "value", ece=(0.1 + 0.2 + 0.7 + 0.2) / 5, observed_expected=3 / 2.6, net_benefit=1 / 5)
    assert_parts(metrics, "baseline", roc_auc=1 / 2, average_precision=3 / 5, brier=6 / 25)
    assert metrics["log_loss"].baseline == pytest.approx(-0.6 * math.log(0.6) - 0.4 * math.log(0.4))


def test_three_classes_of_which_one_is_never_predicted():
    model = evaluated(counted({("a", "a"): 6, ("a", "b"): 1, ("b", "b"): 2, ("c", "a"): 1}), count="n").model
    assert_parts(model.metrics, "value", accuracy=8 / 10, f1_micro=8 / 10, balanced_accuracy=(6 / 7 + 1) / 3)
    assert_parts(model.metrics, "value", precision_macro=(6 / 7 + 2 / 3) / 3, f1_macro=(6 / 7 + 4 / 5) / 3)
    assert_parts(model.metrics, "value", f1_weighted=(6 + 8 / 5) / 10, kappa=(80 - 55) / (100 - 55))
    # Always answering "a" has the better accuracy, and guessing by the shares the better macro F1.
    assert_parts(model.metrics, "baseline", accuracy=7 / 10, balanced_accuracy=1 / 3, f1_macro=1 / 3)
    never = model.per_class[2].metrics["precision"]
    assert (never.value, never.reason) == (None, "the class is never predicted")
    assert [(one.truth, one.pred, one.share_of_class) for one in model.top_errors] == [("a", "b", 1 / 7), ("c", "a", 1)]


def test_counts_whose_products_overflow_integers():
    big = 3_000_000_000
    metrics = evaluated(table_of(tn=3 * big, fp=big, fn=big, tp=3 * big), count="n").model.metrics
    assert_parts(metrics, "value", mcc=1 / 2, kappa=1 / 2)
    assert metrics["mcc"].low < 1 / 2 < metrics["mcc"].high < 0.5001


def test_a_float32_score_meets_the_threshold_that_it_was_written_as():
    data = {"y_true": [1, 0], "y_score": np.array([0.7, 0.2], np.float32)}
    assert evaluated(data, threshold=0.7).model.confusion == [[1, 0], [0, 1]]


def test_a_certain_mistake_costs_the_log_of_epsilon():
    metrics = evaluated({"y_true": [1, 0], "y_score": np.array([0, 0], np.float32)}).model.metrics
    assert metrics["log_loss"].value == pytest.approx(52 * math.log(2) / 2)


@pytest.mark.parametrize("task", ["binary", "multiclass", "classes"])
def test_each_record_of_the_catalogue_is_found_by_its_key(task):
    keys = [one.key for one in catalogue(task)]
    assert [find_metric(key).key for key in keys] == list(dict.fromkeys(keys))


@pytest.mark.parametrize("key", ["f0", "f1e3", "npv_macro", "f1_mean", "f1_macro_macro", ""])
def test_keys_that_name_no_metric(key):
    assert find_metric(key) is None
