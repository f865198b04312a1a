"""A quick seeded slice of the simulations, and proof that their short cuts compute what a report does."""

import numpy as np
import pytest

from benchmarks import coverage, detection
from benchmarks.populations import Setting, draw_file, simulate
from tests.metrics.support import evaluated, numbers


def as_columns(rows):
    columns = {"y_true": rows.truth, "y_score": rows.models[0].scores.T, "w": rows.weight, "user": rows.cluster}
    return {name: column for name, column in columns.items() if column is not None}


@pytest.mark.parametrize(
    "setting", [Setting(2, 150, "good", ties=True), Setting(3, 150, "good", weights=True)], ids=str
)
def test_a_slice_of_the_coverage_table(setting):
    cell = coverage.run_cell(setting, files=60, seed=1)
    shares = list(cell.coverage.values())
    # Sixty files leave a sound interval above 85%, and their mean between the targets.
    assert len(shares) > 20 and min(shares) >= 0.85
    assert coverage.LEAST <= np.mean(shares) <= coverage.MOST_ON_AVERAGE


def test_a_short_cell_passes_only_if_it_is_warned_about():
    held = {"recall": [True] * 91 + [False] * 9}
    silent, warned = (coverage.Cell(Setting(2, 30, "good"), [flag] * 100, held) for flag in (False, True))
    assert coverage.faults([silent]) and not coverage.faults([warned])
    assert coverage.faults([coverage.Cell(silent.setting, [False], {"recall": [True] * 100})]) == ["Too wide: binary"]


@pytest.mark.parametrize("classes", [2, 3])
def test_the_coverage_simulation_measures_what_a_report_shows(classes):
    setting, random = Setting(classes, 200, "good", weights=True, clusters=True), np.random.default_rng(0)
    rows = draw_file(setting, simulate(setting, 1000, random), random)
    purpose = {"cost_fn": 5, "top_share": 0.1} if classes == 2 else {}
    report = evaluated(as_columns(rows), weight="w", cluster="user", **purpose)
    assert numbers(coverage.measure(setting, rows).metrics()) == pytest.approx(numbers(report.model.metrics))


@pytest.mark.parametrize(("classes", "collapse"), [(2, None), (2, "pair"), (5, "slice"), (5, "time")])
def test_the_detection_simulation_names_what_a_report_does(classes, collapse):
    file = detection.make_file(Setting(classes, detection.ROWS, "good"), collapse, np.random.default_rng(0))
    columns = {"0": file.columns[0], "1": file.columns[1], "day": np.datetime64("2024-03-01") + file.period}
    wanted = {"slice": ["0", "1"]} if collapse != "time" else {"time": "day"}
    model = evaluated(as_columns(file.rows) | columns, **wanted).model
    named = {
        tuple((int(column), int(value)) for column, value in one.where.items())
        for one in model.slices
        if one.gap and not one.explained_by
    }
    if collapse == "time":
        assert [at for at, one in enumerate(model.periods) if one.gap] == [20, 21, 22, 23]
        assert file.drop() == (20, 23)
    else:
        assert named == file.named_slices() == ({detection.CULPRITS[collapse]} if collapse else set())


@pytest.mark.parametrize("classes", [2, 3])
def test_calibrated_models_are_rarely_called_miscalibrated_and_overconfident_ones_always(classes):
    random = np.random.default_rng(0)
    assert sum(detection.looks_miscalibrated(Setting(classes, 150, "good"), random) for _ in range(100)) <= 5
    overconfident = Setting(classes, 2000, "good", overconfident=True)
    assert all(detection.looks_miscalibrated(overconfident, random) for _ in range(5))
