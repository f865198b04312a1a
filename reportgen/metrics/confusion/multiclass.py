"""Measures of the decisions of a multiclass model over all its classes, with jackknife intervals."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from reportgen.arrays import Array, dot, ratio
from reportgen.metrics import formulas
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.confusion.binary import class_tables
from reportgen.metrics.formulas import Pooled, Table
from reportgen.metrics.measure import Measure, Measures, wilson_bounds
from reportgen.metrics.uncertainty.intervals import Bounds, effective_size
from reportgen.rows import Rows
from reportgen.tally.sums import Cells, cell_keys


def pooled_measures(confusion: Cells, classes: int, wanted: Iterable[Metric]) -> Measures:
    table, squared = class_tables(confusion, classes)
    support, rows = table.tp + table.fn, confusion.mass.sum()
    shares, size = support / rows, rows**2 / confusion.squares.sum()
    dummies = _answering(support, np.array([np.arange(classes) == support.argmax(), shares]))
    without_one, most = _leave_one_out(confusion, table), _most_rows(table, squared, size)

    measures = {}
    for one in wanted:
        pooled = formulas.SHARE_RIGHT if one.key == "accuracy" else one.of_table
        if not isinstance(pooled, Pooled):
            continue
        value, changes = without_one(pooled)
        bias = -dot(changes, confusion.mass)
        slopes = changes + bias / rows
        # MCC and kappa are put on the scale of an accuracy, where chance is not 0.
        chance = min(dot(shares, shares), 0.999) if one.range[0] == -1 else 0.0
        share = min(max(chance + (1 - chance) * value, 0), 1)
        variance = dot(confusion.squares, slopes**2) * (1 - chance) ** 2
        effective = effective_size(share, variance, most.get(one.key, most.get(one.key.rpartition("_")[2], size)))
        plain = pooled is formulas.SHARE_RIGHT or one.key.endswith("_micro") or one.key == "recall_weighted"
        measures[one.key] = Measure(
            value,
            0.0 if one.range[0] == -1 else float(pooled.over_classes(dummies).max()),
            "Wilson" if plain else "jackknife Wilson",
            partial(_rescaled_bounds, wilson_bounds(share, effective, bias * (1 - chance)), chance),
            influence=partial(_cell_influence, confusion.keys, slopes, classes),
            size=effective,
            base=rows,
        )
    return measures


def _most_rows(table: Table, squared: Table, size: float) -> dict[str, float]:
    """An average is no surer than its classes' own denominators allow. By metric, or by kind of average."""
    support, predicted = table.tp + table.fn, table.tp + table.fp
    true_rows = np.fmax(ratio(support**2, squared.tp + squared.fn), 1)
    predicted_rows = np.fmax(ratio(predicted**2, squared.tp + squared.fp), 1)

    def of(weights: Array, rows: Array) -> float:
        return min(float(weights.sum() ** 2 / (weights**2 / rows).sum()), size)

    macro = of(1.0 * (support > 0), true_rows)
    return {
        "macro": macro,
        "balanced_accuracy": macro,
        "precision_macro": min(of(1.0 * (support > 0), predicted_rows), macro),
        "precision_weighted": of(support, predicted_rows),
    }


def _rescaled_bounds(bounds: Callable[[float, Any], Bounds], chance: float, level: float, inflation: Any) -> Bounds:
    low, high = bounds(level, inflation)
    return (low - chance) / (1 - chance), (high - chance) / (1 - chance)


def _answering(support: Array, rates: Array) -> Table:
    """The table of a rule that ignores the input and gives each answer at a fixed rate."""
    return Table(0, (support.sum() - support) * rates, support * (1 - rates), support * rates)


def _leave_one_out(confusion: Cells, table: Table) -> Callable[[Pooled], tuple[float, Array]]:
    """Gives a metric's value, and for each cell what leaving out one of its rows loses, for each unit of weight."""
    classes = len(table.tp)
    truth, pred = np.divmod(confusion.keys, classes)
    wrong, row = truth != pred, np.minimum(confusion.squares / confusion.mass, confusion.mass)

    def less(cell: Array, removed: Array) -> Array:
        return np.where(cell - removed > 1e-9 * cell, cell - removed, 0.0)

    of_truth = table.fp[truth], less(table.fn[truth], row * wrong), less(table.tp[truth], row * ~wrong)
    of_pred = less(table.fp[pred], row * wrong), table.fn[pred], table.tp[pred]
    # The classes as they are, then each cell's true class and its predicted class without the row.
    together = Table(0, *map(np.concatenate, zip(table[1:], of_truth, of_pred, strict=True)))

    def changes(pooled: Pooled) -> tuple[float, Array]:
        terms = np.array(pooled.terms(together))
        now, without = terms[:, :classes], terms[:, classes:].reshape(len(terms), 2, -1)
        sums = now.sum(axis=1)
        value = float(pooled.combine(*sums))
        left = sums[:, np.newaxis] - now[:, truth] + without[:, 0] - now[:, pred] + without[:, 1]
        lost = value - pooled.combine(*left)
        return value, np.where(np.isfinite(lost), lost, 0) / row * (1 - row / confusion.mass.sum())

    return changes


def _cell_influence(keys: Array, slopes: Array, classes: int, rows: Rows) -> Iterator[Array]:
    assert rows.models[0].pred is not None
    yield slopes[np.searchsorted(keys, cell_keys(classes, rows.truth, rows.models[0].pred))]
