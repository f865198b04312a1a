"""Differences between two models on the same rows."""

import math

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.load.plan import Plan
from reportgen.metrics.catalogue import sign
from reportgen.metrics.confusion.binary import Formula, binary_formulas
from reportgen.metrics.formulas import Rate, Table
from reportgen.metrics.measure import Measure, number
from reportgen.metrics.measurement import Measurement
from reportgen.metrics.uncertainty.clusters import Spread
from reportgen.metrics.uncertainty.intervals import draw_cells, middle_of, t_of, z_of
from reportgen.metrics.uncertainty.unpaired import difference_of, unpaired
from reportgen.result import Difference
from reportgen.tally.sums import Cells

JOINT_PRIOR = 0.25
_SHARED_DENOMINATOR = ("accuracy", "recall", "specificity", "fpr", "fnr")


def comparable(mine: Measurement, theirs: Measurement) -> dict[str, tuple[Measure, Measure]]:
    return {
        key: (measure, theirs.measures[key])
        for key, measure in mine.measures.items()
        if key in theirs.measures and sign(key) and measure.bounds is not None
    }


def by_joint_cells(plan: Plan, measured: Measurement, has_joint: bool) -> dict[str, Formula | None]:
    """The metrics whose difference the joint cells give. Those methods hold only for plain, independent rows."""
    if not has_joint or plan.weight or plan.clusters:
        return {}
    return {**binary_formulas(measured.purpose, None)} if plan.task.is_binary else {"accuracy": None}


def paired(
    plan: Plan,
    mine: Measurement,
    theirs: Measurement,
    joint: Cells | None,
    spreads: dict[str, Spread],
    clusters: int | None,
) -> dict[str, Difference]:
    level, from_cells = mine.purpose.level, by_joint_cells(plan, mine, joint is not None)
    cells = joint.dense(8)[0].reshape(2, 2, 2) if joint else np.zeros((2, 2, 2))
    draws = None
    differences = {}
    for key, (first, second) in comparable(mine, theirs).items():
        values = float(first.value), float(second.value)
        if math.isnan(values[0] - values[1]):
            differences[key] = Difference(None, mine=number(values[0]), theirs=number(values[1]))
        elif key in from_cells and key in _SHARED_DENOMINATOR:
            differences[key] = _bonett_price(key, values, cells, from_cells[key], level)
        elif formula := from_cells.get(key):
            if draws is None:
                draws = draw_cells(cells.reshape(2, 4), cells.reshape(2, 4), JOINT_PRIOR).reshape(2, 2, 2, -1)
            differences[key] = _drawn(key, values, draws, formula, level)
        elif key in spreads and spreads[key].independent > 1e-24:
            differences[key] = _by_influence(key, values, first, spreads[key], clusters, level)
        else:  # No row tells the models apart, which on few rows proves little.
            differences[key] = unpaired(key, mine.estimate(key), theirs.estimate(key), level)
    return differences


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
    return difference_of(key, values, low, high, 2 * special.ndtr(-abs(won - lost) / error), "Bonett-Price")


def _drawn(key: str, values: tuple[float, float], draws: Array, formula: Formula, level: float) -> Difference:
    first, second = (formula(Table(*draws.sum(axis=other).reshape(4, -1))) for other in (2, 1))
    low, high = middle_of(gaps := first - second, level)
    p = 2 * max(min((gaps <= 0).sum(), (gaps >= 0).sum()), 0.5) / len(gaps)
    value = values[0] - values[1]
    return difference_of(key, values, min(low, value), max(high, value), p, "paired Dirichlet")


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
    return difference_of(key, values, value - reach, value + reach, p, method)
