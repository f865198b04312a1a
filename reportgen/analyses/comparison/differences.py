"""Differences between two models on the same rows, and between two sets of different rows."""

import math

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.metrics.catalogue import metric, sign
from reportgen.metrics.confusion.binary import Formula, binary_formulas
from reportgen.metrics.formulas import Rate, Table
from reportgen.metrics.measure import Measure, estimates
from reportgen.metrics.measurement import Measured
from reportgen.metrics.uncertainty.clusters import Spread
from reportgen.metrics.uncertainty.intervals import draw_cells, middle_of, t_of, z_of
from reportgen.result.result import Difference, Estimate
from reportgen.tally.sums import Cells

JOINT_PRIOR = 0.25
_SHARED_DENOMINATOR = ("accuracy", "recall", "specificity", "fpr", "fnr")


def _difference(key: str, values: tuple[float, float], low: float, high: float, p: float, method: str) -> Difference:
    value, (least, most) = values[0] - values[1], metric(key).range
    low, high = max(low, least - most), min(high, most - least)
    direction = sign(key) * (1 if low > 0 else -1 if high < 0 else 0)
    verdict = {1: "better", -1: "worse", 0: "inconclusive"}[direction]
    return Difference(value, float(low), float(high), min(float(p), 1.0), verdict, method, *values)


def unpaired(key: str, mine: Estimate, theirs: Estimate, level: float, their_level: float | None = None) -> Difference:
    """Combines the two intervals' reaches, side by side (Zou and Donner's MOVER)."""
    if mine.value is None or theirs.value is None:
        return Difference(None, mine=mine.value, theirs=theirs.value)
    value = mine.value - theirs.value
    if mine.low is None or mine.high is None or theirs.low is None or theirs.high is None:
        return Difference(value, mine=mine.value, theirs=theirs.value)
    scale = z_of(level) / z_of(their_level or level)
    down = math.hypot(mine.value - mine.low, (theirs.high - theirs.value) * scale)
    up = math.hypot(mine.high - mine.value, (theirs.value - theirs.low) * scale)
    p = 2 * special.ndtr(-abs(value) * z_of(level) / max(down if value > 0 else up, 1e-300))
    return _difference(key, (mine.value, theirs.value), value - down, value + up, p, "MOVER")


def comparable(mine: Measured, theirs: Measured) -> dict[str, tuple[Measure, Measure]]:
    return {
        key: (measure, theirs.measures[key])
        for key, measure in mine.measures.items()
        if key in theirs.measures and sign(key) and measure.bounds is not None
    }


def by_joint_cells(measured: Measured, has_joint: bool) -> dict[str, Formula | None]:
    """The metrics whose difference the joint cells give. Those methods hold only for plain, independent rows."""
    options = measured.options
    if not has_joint or options.weight or options.cluster:
        return {}
    return {**binary_formulas(options, None)} if measured.tally.detail.classes == 2 else {"accuracy": None}


def paired(
    mine: Measured, theirs: Measured, joint: Cells | None, spreads: dict[str, Spread], clusters: int | None
) -> dict[str, Difference]:
    level, from_cells = mine.options.ci_level, by_joint_cells(mine, joint is not None)
    cells = joint.dense(8)[0].reshape(2, 2, 2) if joint else np.zeros((2, 2, 2))
    draws = None
    differences = {}
    for key, (first, second) in comparable(mine, theirs).items():
        values = float(first.value), float(second.value)
        if math.isnan(values[0] - values[1]):
            differences[key] = Difference(None, mine=_defined(values[0]), theirs=_defined(values[1]))
        elif key in from_cells and key in _SHARED_DENOMINATOR:
            differences[key] = _bonett_price(key, values, cells, from_cells[key], level)
        elif formula := from_cells.get(key):
            if draws is None:
                draws = draw_cells(cells.reshape(2, 4), cells.reshape(2, 4), JOINT_PRIOR).reshape(2, 2, 2, -1)
            differences[key] = _drawn(key, values, draws, formula, level)
        elif key in spreads and spreads[key].independent > 1e-24:
            differences[key] = _by_influence(key, values, first, spreads[key], clusters, level)
        else:  # No row tells the models apart, which on few rows proves little.
            apart = [
                estimates(key, measure, level, one.inflation.get(key, 1.0))[0]
                for measure, one in ((first, mine), (second, theirs))
            ]
            differences[key] = unpaired(key, apart[0], apart[1], level)
    return differences


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else value


def _bonett_price(key: str, values: tuple[float, float], cells: Array, rate: object, level: float) -> Difference:
    """`cells` is by truth, first answer and second answer. With no rate, an answer of 1 is a right one."""
    hits, counted = np.array([[0, 1], [0, 1]]), np.ones(2)
    if isinstance(rate, Rate):
        hits = np.reshape(rate.hits, (2, 2))
        counted = hits.max(axis=1)
    gain = hits[:, :, np.newaxis] - hits[:, np.newaxis, :]
    rows = (cells.sum(axis=(1, 2)) * counted).sum() + 2
    won, lost = ((cells[gain == change].sum() + 1) / rows for change in (1, -1))
    error = math.sqrt((won + lost - (won - lost) ** 2) / rows)
    reach, value = z_of(level) * error, values[0] - values[1]
    low, high = min(won - lost - reach, value), max(won - lost + reach, value)
    return _difference(key, values, low, high, 2 * special.ndtr(-abs(won - lost) / error), "Bonett-Price")


def _drawn(key: str, values: tuple[float, float], draws: Array, formula: Formula, level: float) -> Difference:
    first, second = (formula(Table(*draws.sum(axis=other).reshape(4, -1))) for other in (2, 1))
    low, high = middle_of(gaps := first - second, level)
    p = 2 * max(min((gaps <= 0).sum(), (gaps >= 0).sum()), 0.5) / len(gaps)
    value = values[0] - values[1]
    return _difference(key, values, min(low, value), max(high, value), p, "paired Dirichlet")


def _by_influence(
    key: str, values: tuple[float, float], measure: Measure, spread: Spread, clusters: int | None, level: float
) -> Difference:
    variance, freedom = spread.independent, math.inf
    method = "paired DeLong" if key in ("roc_auc", "gini") else "paired influences"
    if clusters is not None:
        variance, freedom, method = variance * spread.design_effect(clusters), clusters - 1, f"clustered {method}"
    elif key in ("brier", "log_loss"):
        variance, freedom, method = variance * measure.size / max(measure.size - 1, 1), measure.size - 1, "paired t"
    value, error = values[0] - values[1], math.sqrt(variance)
    reach = t_of(level, freedom) * error
    p = 2 * special.stdtr(max(freedom, 1), -abs(value) / error)
    return _difference(key, values, value - reach, value + reach, p, method)
