"""The reliability curve, the slope, and what is called a fault."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit, softmax
from sklearn.isotonic import isotonic_regression

from reportgen.analyses.calibration import isotonic
from tests.helpers import binary, multiclass
from tests.metrics.support import evaluated, scored


def test_the_isotonic_fit_is_scikit_learns():
    random = np.random.default_rng(0)
    rates, mass = random.random((5, 30)) * np.linspace(0.2, 1, 30), random.lognormal(size=30)
    assert isotonic(rates, mass) == pytest.approx(
        np.array([isotonic_regression(one, sample_weight=mass) for one in rates])
    )


def test_two_scores_give_the_slope_of_the_line_through_them():
    slope = evaluated(scored((0.2, 60, 40), (0.8, 20, 80)), count="n").model.metrics["calibration_slope"]
    run = logit(0.8) - logit(0.2)
    value, error = (logit(0.8) - logit(0.4)) / run, np.sqrt(1 / 60 + 1 / 40 + 1 / 20 + 1 / 80) / run
    assert (slope.value, slope.low, slope.high) == pytest.approx(
        (value, *stats.norm.interval(0.95, value, error)), 1e-5
    )


def test_scores_of_0_and_1_stay_out_of_the_slope_and_are_judged_by_ece():
    inner = (0.2, 80, 20), (0.8, 20, 80)
    sound, rash = (evaluated(scored((0, 70, wrong), *inner, (1, wrong, 70)), count="n") for wrong in (1, 30))
    assert [one.model.metrics["calibration_slope"].value for one in (sound, rash)] == pytest.approx([1, 1])
    assert sound.evidence.calibration.faults == ()
    assert rash.evidence.calibration.faults == ("uneven",)


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (((0.2, 9, 0), (0.8, 0, 9)), "the classes’ scores do not overlap"),
        (((0.2, 9, 0), (0.5, 3, 3), (0.8, 0, 9)), "the classes’ scores do not overlap"),
        (((0.4, 9, 9),), "the score never varies"),
        (((0, 9, 1), (1, 1, 9)), "a class has no score other than 0 and 1"),
    ],
)
def test_a_slope_with_no_finite_fit_is_undefined(lines, reason):
    slope = evaluated(scored(*lines), count="n").model.metrics["calibration_slope"]
    assert (slope.value, slope.reason) == (None, reason)


@pytest.mark.parametrize(
    ("shift", "stretch", "faults"),
    [
        (0, 1, ()),
        (0.5, 1, ("too_high",)),
        (-0.5, 1, ("too_low",)),
        (0, 1.4, ("too_extreme",)),
        (0, 0.7, ("too_timid",)),
        (0, -1, ("uneven",)),
        (0.15, 1, ()),
        (0, 1.15, ()),
    ],
)
def test_a_binary_fault_must_be_large_as_well_as_clear(shift, stretch, faults):
    data = binary(20_000, prevalence=0.5)
    data["y_score"] = expit(shift + stretch * logit(data["y_score"]))
    assert evaluated(data).evidence.calibration.faults == faults


@pytest.mark.parametrize(("stretch", "faults"), [(1, ()), (1.08, ()), (1.6, ("too_high",)), (0.6, ("too_low",))])
def test_multiclass_faults_are_those_of_the_top_label(stretch, faults):
    data = multiclass(10_000, 3, separation=1.5)
    data["y_score"] = softmax(stretch * np.log(data["y_score"]), axis=1)
    calibration = evaluated(data).evidence.calibration
    assert calibration.faults == faults
    right = data["y_score"].argmax(axis=1) == data["y_true"]
    assert (calibration.predicted, calibration.observed) == pytest.approx((data["y_score"].max(1).mean(), right.mean()))


def test_the_description_of_a_model_that_promises_too_much():
    calibration = evaluated(scored((0.1, 180, 20), (0.75, 50, 50)), count="n").evidence.calibration
    assert (calibration.predicted, calibration.observed) == pytest.approx((95 / 300, 70 / 300))
    assert tuple(vars(calibration.worst).values()) == pytest.approx((0.7, 0.8, 0.75, 0.5))
    assert calibration.brier_skill == pytest.approx(1 - (18 + 31.25) / (70 * 230 / 300))
    assert np.array([calibration.scores, calibration.rates]) == pytest.approx(np.array([[0.1, 0.75], [0.1, 0.5]]))
    expected = np.array([stats.binom.interval(0.95, rows, p) for rows, p in ((200, 0.1), (100, 0.75))]).T / [200, 100]
    assert np.array(calibration.band) == pytest.approx(expected, abs=0.025)


def test_the_noise_level_of_ece_is_what_a_calibrated_model_rarely_passes():
    ece = evaluated(scored((0.5, 200, 200)), count="n").model.metrics["ece"]
    assert (ece.value, ece.noise) == pytest.approx((0, 1.96 * 0.5 / 20), abs=0.004)
