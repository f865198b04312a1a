"""Paired differences, against slow versions written from the papers."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from reportgen import InputError
from reportgen.metrics.catalogue import sign
from tests.helpers import binary, multiclass
from tests.metrics.support import evaluated, rows_of

Z = stats.norm.ppf(0.975)


def two_models(rows=200, seed=0, noise=1.0):
    data = binary(rows, seed=seed)
    other = expit(logit(data["y_score"]) + noise * np.random.default_rng(seed + 1).normal(size=rows))
    return data | {"y_score": data["y_score"].round(2), "other": other.round(2)}


def compared(data, **options):
    return evaluated(data, compare="other", **options).comparisons[0]


def delong(truth, first, second):
    """DeLong, DeLong and Clarke-Pearson (1988), pair by pair: the difference and its standard error."""
    wins = np.array(
        [
            [[(high > low) + (high == low) / 2 for low in score[truth == 0]] for high in score[truth == 1]]
            for score in (first, second)
        ]
    )
    covariance = np.cov(wins.mean(axis=2)) / wins.shape[1] + np.cov(wins.mean(axis=1)) / wins.shape[2]
    return wins[0].mean() - wins[1].mean(), np.sqrt([1, -1] @ covariance @ [1, -1])


@pytest.mark.parametrize("seed", [0, 1])
def test_roc_auc_is_paired_delong(seed):
    data = two_models(seed=seed)
    gap, error = delong(data["y_true"], data["y_score"], data["other"])
    metrics = compared(data).metrics
    found, p = metrics["roc_auc"], 2 * stats.norm.sf(abs(gap) / error)
    assert (found.value, found.low, found.high, found.p_value) == pytest.approx(
        (gap, gap - Z * error, gap + Z * error, p), abs=1e-9
    )
    assert metrics["gini"].low == pytest.approx(2 * found.low)


def test_brier_is_a_paired_t_test():
    data = two_models()
    test = stats.ttest_rel((data["y_score"] - data["y_true"]) ** 2, (data["other"] - data["y_true"]) ** 2)
    found = compared(data).metrics["brier"]
    assert (found.low, found.high, found.p_value) == pytest.approx((*test.confidence_interval(), test.pvalue))


def test_rates_are_bonett_price_and_rows_fixed_and_broken_are_counted():
    # Positives: both find 40, only the first 12, only the other 3, neither 5. Negatives: only the first flags 2.
    data = {"y_true": [1, 1, 1, 1, 0, 0], "y_pred": [1, 1, 0, 0, 1, 0], "other": [1, 0, 1, 0, 0, 0]}
    comparison = compared(data | {"n": [40, 12, 3, 5, 2, 38]}, count="n")
    assert (comparison.fixed, comparison.broken) == (12, 5)
    for key, won, lost, rows in (
        ("recall", 12, 3, 60),
        ("fnr", 3, 12, 60),
        ("fpr", 2, 0, 40),
        ("accuracy", 12, 5, 100),
    ):
        first, second = (won + 1) / (rows + 2), (lost + 1) / (rows + 2)
        reach = Z * np.sqrt((first + second - (first - second) ** 2) / (rows + 2))
        found = comparison.metrics[key]
        expected = (won - lost) / rows, first - second - reach, first - second + reach
        assert (found.value, found.low, found.high) == pytest.approx(expected)
    verdicts = [comparison.metrics[key].verdict for key in ("recall", "fnr", "fpr")]
    assert verdicts == ["better", "better", "inconclusive"]


@pytest.mark.parametrize("weight", [None, "w"])
def test_interval_p_value_and_verdict_agree_and_swap_with_the_models(weight):
    data = two_models(600, noise=2.5) | {"w": np.random.default_rng(0).lognormal(0, 0.5, 600)}
    mine = compared(data, weight=weight, cost_fn=3).metrics
    theirs = compared(data | {"y_score": data["other"], "other": data["y_score"]}, weight=weight, cost_fn=3).metrics
    assert {one.verdict for one in mine.values()} >= {"better", "inconclusive"}
    for key, one in mine.items():
        clear = one.low > 0 or one.high < 0
        assert one.low <= one.value <= one.high
        assert (one.p_value < 0.05) == clear, key
        assert one.verdict == ("inconclusive" if not clear else "better" if sign(key) * one.value > 0 else "worse")
        assert (theirs[key].value, theirs[key].low) == pytest.approx((-one.value, -one.high), abs=0.01)


def test_a_model_against_its_copy_is_inconclusive_but_not_certain():
    data = binary(80)
    for key, one in compared(data | {"other": data["y_score"]}).metrics.items():
        assert (one.value, one.verdict) == (0, "inconclusive")
        assert one.low < 0 < one.high, key


def test_only_rows_that_both_models_answered_are_compared():
    data = two_models()
    data["other"][::4] = np.nan
    partial, shared = compared(data), compared(rows_of(data, np.arange(200) % 4 > 0))
    assert (partial.rows, partial.left_out) == (150, 50)
    assert partial.metrics == shared.metrics


def test_counts_are_repeated_rows():
    data, counts = two_models(), np.random.default_rng(0).integers(1, 4, 200)
    counted = compared(data | {"n": counts}, count="n").metrics
    for key, one in compared(rows_of(data, np.repeat(np.arange(200), counts))).metrics.items():
        assert (counted[key].low, counted[key].high) == pytest.approx((one.low, one.high)), key


def test_multiclass_labels():
    data = multiclass(400)
    truth, pred = data["y_true"], data["y_score"].argmax(axis=1)
    other = np.where(np.arange(400) % 4, pred, 0)
    comparison = compared({"y_true": truth, "y_pred": pred, "other": other})
    assert comparison.fixed == np.sum((pred == truth) & (other != truth))
    assert comparison.broken == np.sum((pred != truth) & (other == truth))
    assert {one.verdict for key, one in comparison.metrics.items() if "precision" not in key} == {"better"}
    # Micro F1 is accuracy, reached through influences in place of the joint cells.
    assert comparison.metrics["f1_micro"].low == pytest.approx(comparison.metrics["accuracy"].low, abs=0.003)


@pytest.mark.parametrize(("rows", "unreliable"), [(150, True), (1500, False)])
def test_ranking_near_one_is_unreliable_on_few_rows(rows, unreliable):
    data = binary(rows, separation=3.5)
    assert compared(data | {"other": data["y_score"] ** 2}).ranking_unreliable is unreliable


def test_models_with_no_metric_in_common_are_refused():
    data = binary(50)
    with pytest.raises(InputError, match="no metric in common"):
        compared(data | {"y_score": logit(data["y_score"]), "other": data["y_true"]})


@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"cluster": "user"}])
@pytest.mark.parametrize("classes", [2, 3])
def test_four_rows_mended_and_none_broken_settle_nothing(classes, options):
    """The exact p is 0.125. With clusters, each row comes five times."""
    truth = np.arange(300) % classes
    data = {"y_true": truth, "y_pred": truth, "old": np.where(np.arange(300) < 4, (truth + 1) % classes, truth)}
    data = {
        name: np.repeat(column, 5 if "cluster" in options else 1)
        for name, column in (data | {"user": np.arange(300)}).items()
    }
    found = evaluated(data | {"w": np.ones(len(data["old"]))}, compare="old", **options).comparisons[0].metrics
    assert {one.verdict for one in found.values()} == {"inconclusive"}


def test_the_more_rivals_the_more_it_takes_to_be_worse_than_one():
    data = {"y_true": [0, 1, 1], "y_pred": [0, 1, 0], "best": [0, 1, 1], "n": [100, 100, 7]}
    equals = {f"equal{at}": data["y_pred"] for at in range(11)}
    assert evaluated(data, count="n", compare="best").has("worse_than_other")
    among = evaluated(data | equals, count="n", compare=["best", *equals])
    assert among.comparisons[0].metrics["accuracy"].verdict == "worse" and not among.has("worse_than_other")
