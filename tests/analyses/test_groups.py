"""Which slices and periods are called weak."""

import numpy as np
import pytest
from scipy import stats

from reportgen.analyses.groups.gaps import fisher_lower_tail
from tests.helpers import binary
from tests.metrics.support import evaluated


def recalls(groups, rows=400):
    """Labels from {(country, device) or day: recall}, for groups with `rows` of each class and no false alarms."""
    lines = [
        (*np.atleast_1d(name), truth, pred, count)
        for name, recall in groups.items()
        for truth, pred, count in ((0, 0, rows), (1, 1, round(rows * recall)), (1, 0, rows - round(rows * recall)))
    ]
    names = ("country", "device") if len(lines[0]) == 5 else ("group",)
    return dict(zip((*names, "y_true", "y_pred", "n"), map(np.array, zip(*lines, strict=True)), strict=True))


def weak(groups, rows=400):
    """Each flagged slice, and what explains it."""
    data = recalls(groups, rows)
    slices = evaluated(data, count="n", slice=list(data)[:-3]).model.slices
    return {one.name: one.explained_by for one in slices if one.gap}


def over_days(*rates):
    return evaluated(recalls({f"2024-03-{day:02}": rate for day, rate in enumerate(rates, 1)}), count="n", time="group")


@pytest.mark.parametrize("table", [(3, 10, 40, 50), (0, 12, 1, 900), (12, 12, 5, 9), (400, 1000, 9000, 20_000)])
def test_fishers_tail_is_scipys(table):
    hits, rows, other_hits, other_rows = table
    expected = stats.fisher_exact([[hits, rows - hits], [other_hits, other_rows - other_hits]], "less").pvalue
    assert fisher_lower_tail(*table) == pytest.approx(expected, rel=1e-8)


def test_fishers_tail_on_millions_of_rows():
    expected = stats.hypergeom.cdf(499_000, 3_000_000, 1_499_000, 1_000_000)
    assert fisher_lower_tail(499_000, 1_000_000, 1_000_000, 2_000_000) == pytest.approx(expected, rel=1e-3)


def test_a_slice_is_set_against_the_other_rows():
    slices = evaluated(recalls({"a": 0.6, "b": 0.8, "c": 0.9}), count="n", slice="group").model.slices
    assert [one.gap is not None for one in slices] == [True, False, False]
    p = stats.fisher_exact([[240, 160], [680, 120]], "less").pvalue
    assert tuple(vars(slices[0].gap).values()) == ("recall", 0.6, pytest.approx(0.85), pytest.approx(p, 1e-9, 0))
    assert (slices[0].prevalence, slices[0].flagged_share) == (0.5, 0.3)


@pytest.mark.parametrize(
    ("recall", "rows", "flagged"),
    [(0.85, 100_000, True), (0.851, 100_000, False), (0.8, 400, True), (0.8, 50, False), (0, 10, True), (0, 9, False)],
)
def test_a_gap_must_be_large_clear_and_on_ten_rows(recall, rows, flagged):
    assert bool(weak({"a": recall, "b": 0.9}, rows)) is flagged


def test_the_more_slices_are_examined_the_more_evidence_it_takes():
    assert weak({"a": 0.83, "b": 0.9}) == {"group=a": None}
    assert weak({"a": 0.85} | {f"b{at}": 0.9 for at in range(40)}) == {}
    assert weak({"a": 0.83} | {f"b{at}": 0.9 for at in range(40)}) == {"group=a": None}


def test_the_narrowest_slice_that_explains_a_gap_is_named():
    sound = {(country, device): 0.9 for country in "ABC" for device in "xy"}
    pair = "country=A, device=x"
    assert weak(sound | {("A", "x"): 0.3}) == {"country=A": pair, "device=x": pair, pair: None}
    assert weak(sound | {("A", "x"): 0.5, ("A", "y"): 0.5}) == {
        "country=A": None,
        pair: "country=A",
        "country=A, device=y": "country=A",
    }


def test_a_collapse_that_no_single_column_shows():
    found = weak({("A", "x"): 0.5, ("A", "y"): 0.9, ("B", "x"): 0.9, ("B", "y"): 0.5})
    assert found == {"country=A, device=x": None, "country=B, device=y": None}


def test_ranking_is_judged_within_slices_so_that_their_levels_do_not_count():
    data = binary(6000) | {"group": np.arange(6000) % 3}
    data["y_score"] = data["y_score"] + 5 * data["group"] - 1
    assert not any(one.gap for one in evaluated(data, slice="group").model.slices)
    data["y_score"][::3] = np.random.default_rng(0).permutation(data["y_score"][::3])
    first, *others = evaluated(data, slice="group").model.slices
    assert (first.gap.metric, first.gap.value) == ("roc_auc", pytest.approx(first.metrics["roc_auc"].value))
    assert first.gap.rest == pytest.approx(np.mean([one.metrics["roc_auc"].value for one in others]), abs=1e-3)


def test_false_alarms_and_multiclass_errors_make_a_slice_weak():
    data = {"y_true": [0, 0, 1] * 2, "y_pred": [0, 1, 1] * 2, "n": [70, 30, 50, 95, 5, 50], "group": list("aaabbb")}
    for rows, key in ((data, "fpr"), (data | {"y_true": [0, 2, 1] * 2}, "accuracy")):
        assert [one.gap and one.gap.metric for one in evaluated(rows, count="n", slice="group").model.slices] == [
            key,
            None,
        ]


def test_the_widest_gaps_leave_out_small_slices():
    data = recalls({"a": 0.6, "b": 0.8, "tiny": 0})
    data["n"][-3:] = 2, 0, 3
    found = {one.metric: (one.lowest, one.highest) for one in evaluated(data, count="n", slice="group").disparities}
    assert found == {
        "recall": (("a", 0.6), ("b", 0.8)),
        "fpr": (("a", 0), ("b", 0)),
        "flagged": (("a", 0.3), ("b", 0.4)),
    }


@pytest.mark.parametrize(
    ("rates", "days"),
    [
        ([0.9] * 6, None),
        ([0.9, 0.9, 0.9, 0.9, 0.7, 0.7], (5, 6)),
        ([0.9, 0.9, 0.6, 0.9, 0.9, 0.9], (3, 3)),
        ([0.7, 0.7, 0.9, 0.9, 0.9, 0.9], (1, 2)),
        ([0.9] * 5 + [0.845] * 5, (6, 10)),  # No one of these days is clearly worse by itself.
    ],
)
def test_a_drop_names_its_periods(rates, days):
    result = over_days(*rates)
    first, last = days or (0, -1)
    assert [one.gap is not None for one in result.model.periods] == [
        first <= day <= last for day in range(1, len(rates) + 1)
    ]
    if days:
        assert (result.timeline.first, result.timeline.last) == tuple(f"2024-03-{day:02}" for day in days)
        assert (result.timeline.drop.value, result.timeline.drop.rest) == pytest.approx((min(rates), 0.9))


def test_one_slice_or_period_has_no_rest_to_differ_from():
    assert weak({"a": 0.1}) == {}
    assert over_days(0.1).timeline.drop is None
