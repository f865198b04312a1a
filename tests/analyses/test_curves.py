"""The numbers behind the curves, the gains, the score bands and the table of thresholds."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from tests.helpers import binary, counted, multiclass
from tests.metrics.support import awkward, evaluated, scored

DATA = awkward(2, 2)
TRUTH, SCORE, W = DATA["y_true"], DATA["y_score"], DATA["w"]


@pytest.fixture(scope="module")
def evidence():
    return evaluated(DATA, weight="w", cost_fn=3).evidence


def errors_at(threshold):
    return W[(threshold <= SCORE) & (TRUTH == 0)].sum(), W[(threshold > SCORE) & (TRUTH == 1)].sum()


def test_a_short_curve_has_every_corner(evidence):
    curve = evidence.curves[0, 1]
    assert sk.auc(curve.fpr, curve.recall) == pytest.approx(sk.roc_auc_score(TRUTH, SCORE, sample_weight=W))
    area = np.diff(curve.recall) @ curve.precision[1:]
    assert area == pytest.approx(sk.average_precision_score(TRUTH, SCORE, sample_weight=W))
    assert (curve.recall_band[0] <= curve.recall).all() and (curve.recall <= curve.recall_band[1]).all()


def test_a_long_curve_is_thinned_and_keeps_its_area():
    result = evaluated(binary(30_000, prevalence=0.02))
    curve = result.evidence.curves[0, 1]
    assert len(curve.thresholds) < 250
    assert sk.auc(curve.fpr, curve.recall) == pytest.approx(result.model.metrics["roc_auc"].value, abs=1e-3)


def test_many_classes_get_the_curves_of_the_weakest():
    result = evaluated(multiclass(600, 15))
    areas = [one.metrics["average_precision"].value for one in result.model.per_class]
    assert list(result.evidence.curves) == [(0, label) for label in np.argsort(areas)[:12]]


def test_the_sweep_and_the_histogram(evidence):
    costs = [np.dot(errors_at(threshold), (1, 3)) / W.sum() for threshold in evidence.sweep.thresholds]
    assert evidence.sweep.cost == pytest.approx(costs)
    edges, *shares = evidence.histogram
    for label in (0, 1):
        expected = np.histogram(SCORE[label == TRUTH], edges, weights=W[label == TRUTH])[0]
        assert shares[label] == pytest.approx(expected / expected.sum())


def test_each_range_of_cost_ratios_picks_the_cheapest_row(evidence):
    rows = evidence.thresholds
    assert [row.mark for row in rows if row.mark] == ["now", "recommended"]
    assert np.array([(row.false_alarms, row.misses) for row in rows]) == pytest.approx(
        np.array([errors_at(row.threshold) for row in rows])
    )
    errors = np.array([errors_at(threshold) for threshold in (*(row.threshold for row in rows), 0, 2)])
    for ratio in np.geomspace(0.011, 99, 60):
        picked = [at for at, row in enumerate(rows) if row.ratios and row.ratios[0] < ratio < (row.ratios[1] or np.inf)]
        cheapest = int(np.argmin(errors @ (1, ratio)))
        assert picked == ([cheapest] if cheapest < len(rows) else [])


def test_the_decision_curve():
    decision = evaluated(scored((0.1, 45, 5), (0.6, 20, 30)), count="n").evidence.decision
    at = np.flatnonzero(decision.thresholds == 0.2)[0]
    assert (decision.model[at], decision.flag_all[at]) == pytest.approx(((30 - 20 / 4) / 100, (35 - 65 / 4) / 100))
    assert decision.useful == (0.11, 0.59)


def test_gains_and_lift_share_a_tie_among_its_deciles():
    deciles = evaluated(scored((0.9, 5, 10), (0.1, 68, 17)), count="n").evidence.deciles
    assert [one.gain for one in deciles] == pytest.approx([20 / 3 / 27, *(np.arange(11, 28, 2) / 27)])
    assert [one.rate for one in deciles[:3]] == pytest.approx([2 / 3, (10 / 3 + 1) / 10, 0.2])
    assert [one.lift for one in deciles] == pytest.approx([one.rate / 0.27 for one in deciles])
    assert (deciles[1].cumulative_lift, deciles[-1].cumulative_lift) == pytest.approx((11 / 20 / 0.27, 1))


def test_score_bands_start_at_their_edge_and_leave_out_the_empty():
    bands = evaluated(scored((0.05, 45, 5), (0.3, 20, 10), (0.9, 4, 16)), count="n").evidence.bands
    assert [(one.name, one.share, one.rate) for one in bands] == [
        ("sure", 0.2, 0.8),
        ("undecided", 0.3, 1 / 3),
        ("very_unlikely", 0.5, 0.1),
    ]
    assert (bands[1].low, bands[1].high) == pytest.approx(tuple(stats.binomtest(10, 30).proportion_ci(method="wilson")))


def test_a_prediction_column_is_marked_on_the_curves_only_if_a_threshold_gives_it():
    assert evaluated(DATA | {"y_pred": (SCORE >= 0.37) * 1}).evidence.operating_threshold == SCORE[SCORE >= 0.37].min()
    assert evaluated(DATA | {"y_pred": np.arange(240) % 2}).evidence.operating_threshold is None


@pytest.mark.parametrize("ratio", [0.1, 1, 3, 10, 100])
def test_the_table_holds_the_cheapest_of_all_thresholds(ratio):
    truth, score = (data := binary(300)).values()
    cheapest = min(((score >= cut) > truth).sum() + ratio * ((score >= cut) < truth).sum() for cut in score)
    rows = evaluated(data).evidence.thresholds
    assert min(row.false_alarms + ratio * row.misses for row in rows) == pytest.approx(cheapest)


def test_a_weakest_class_is_named_only_beyond_chance():
    alike = [evaluated(multiclass(3000, 60, seed=seed)).model.lagging != [] for seed in range(8)]
    assert sum(alike) <= 1
    data = multiclass(3000, 6)
    data["y_score"] = data["y_score"] * [0.2, 1, 1, 1, 1, 1]
    assert evaluated(data).model.lagging


def test_a_class_that_is_most_of_the_rows_is_set_against_the_others():
    data = counted({("a", "a"): 6000, ("a", "b"): 4000, ("b", "b"): 40, ("c", "c"): 40})
    assert [(one.label, one.lag.others) for one in evaluated(data, count="n").model.lagging] == [("a", 1)]
