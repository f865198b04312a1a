"""Measures of a model's decisions: of a binary table, of each class against the rest, and of all classes pooled."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from reportgen.arrays import Array, dot, ratio
from reportgen.load.plan import Rows
from reportgen.metrics import formulas
from reportgen.metrics.catalogue import Metric, betas, catalogue, metric, sign
from reportgen.metrics.formulas import Pooled, Rate, Table
from reportgen.metrics.intervals import Bounds, draw_cells, effective_size, middle_of, proportion_size, wilson
from reportgen.metrics.measure import Measure, Measures, wilson_bounds
from reportgen.options import Options
from reportgen.tally.sums import Cells, cell_keys

Formula = Callable[[Table], Array]
PRIOR = 0.5


def binary_formulas(options: Options, threshold: float | None) -> dict[str, Formula]:
    """`threshold` is given only where it cuts probabilities."""
    found = {one.key: one.of_table for one in catalogue("binary", betas(options)) if one.of_table}
    if options.costs:
        found["expected_cost"] = formulas.expected_cost(*options.costs)
    if threshold is not None and 0 < threshold < 1:
        found["net_benefit"] = formulas.net_benefit(threshold)
    return found


def binary_measures(mass: Array, squares: Array, wanted: dict[str, Formula]) -> Measures:
    table, squared = Table(*mass), Table(*squares)
    draws = cache(lambda inflation: Table(*draw_cells(mass.reshape(2, 2), squares.reshape(2, 2), PRIOR, inflation)))
    measures = {}
    for key, formula in wanted.items():
        if key == "balanced_accuracy" and not (table.tp + table.fn and table.tn + table.fp):
            formula = formulas.ACCURACY  # With one class they are the same, and a prior would invent the other.
        if isinstance(formula, Rate):
            measure = _rate_measure(formula, table, squared)
        else:
            bounds = partial(_drawn_bounds, key, formula, table, squared, draws)
            measure = Measure(formula(table), method="Dirichlet", bounds=bounds)
        baseline = _baseline(metric(key), formula, table)
        measures[key] = replace(measure, baseline=baseline, influence=partial(_table_influence, formula, table, (1,)))
    return measures


def _rate_measure(rate: Rate, table: Table, squared: Table) -> Measure:
    hits, misses = rate.sides(table)
    share, size = ratio(hits, hits + misses), proportion_size(hits, misses, *rate.sides(squared, 2))

    def bounds(level: float, inflation: Any) -> Bounds:
        low, high = (end / (end + rate.stretch * (1 - end)) for end in wilson(share, size / inflation, level))
        return low, high

    return Measure(rate(table), method="Wilson", bounds=bounds, size=size, base=hits + misses)


def _drawn_bounds(
    key: str,
    formula: Formula,
    table: Table,
    squared: Table,
    draws: Callable[[float], Table],
    level: float,
    inflation: float,
) -> Bounds:
    ends = list(middle_of(formula(draws(float(inflation))), level))
    errors = ratio((table.fp + table.fn) ** 2, (squared.fp + squared.fn) * inflation)
    if not errors > 1.5:  # The prior keeps every draw from the ideal, which so few errors cannot rule out.
        ends.append(float(formula(Table(table.tn + table.fp, 0, 0, table.tp + table.fn))))
    return np.nanmin(ends), np.nanmax(ends)


def _baseline(record: Metric, formula: Formula, table: Table) -> Array:
    positives, negatives = table.tp + table.fn, table.tn + table.fp

    def flagging(share: Any) -> Array:
        return formula(Table(negatives * (1 - share), negatives * share, positives * (1 - share), positives * share))

    if record.dummy == "guessing":
        return flagging((table.tp + table.fp) / (positives + negatives))
    if record.range[0] == -1:
        return np.zeros_like(positives)
    return (np.fmax if sign(record.key) > 0 else np.fmin)(flagging(0), flagging(1))


def _table_influence(formula: Formula, table: Table, labels: Any, rows: Rows) -> Iterator[Array]:
    cells = np.array(table, float).reshape(4, 1, -1)
    step = 1e-6 * np.maximum(cells[:, 0], cells.sum(axis=0) * 1e-6)
    nudge = np.eye(4)[:, :, np.newaxis] * step
    slopes = np.nan_to_num((formula(Table(*(cells + nudge))) - formula(Table(*cells))) / step)
    for place, label in enumerate(labels):
        yield slopes[:, place][cell_keys(2, rows.truth == label, rows.models[0].pred == label)]


def class_tables(confusion: Cells, classes: int) -> tuple[Table, Table]:
    """Each class against the rest: the weights, and the squared weights."""
    truth, pred = np.divmod(confusion.keys, classes)
    right = truth == pred

    def table(weights: Array) -> Table:
        tp, fn, fp = (
            np.bincount(labels[rows], weights[rows], classes) * 1.0
            for labels, rows in ((truth, right), (truth, ~right), (pred, ~right))
        )
        tn = weights.sum() - tp - fn - fp
        return Table(np.where(tn > 1e-13 * weights.sum(), tn, 0.0), fp, fn, tp)

    return table(confusion.mass), table(confusion.squares)


def class_measures(confusion: Cells, classes: int, options: Options) -> Measures:
    table, squared = class_tables(confusion, classes)
    return {
        one.key: replace(
            _rate_measure(one.of_table, table, squared),
            baseline=_baseline(one, one.of_table, table),
            influence=partial(_table_influence, one.of_table, table, range(classes)),
            like="accuracy",
        )
        for one in catalogue("classes", betas(options))
        if isinstance(one.of_table, Rate)
    }


def pooled_measures(confusion: Cells, classes: int, options: Options) -> Measures:
    table, squared = class_tables(confusion, classes)
    support, rows = table.tp + table.fn, confusion.mass.sum()
    shares = support / rows
    size = rows**2 / confusion.squares.sum()
    class_sizes = ratio(support**2, squared.tp + squared.fn)[support > 0]
    macro_size = len(class_sizes) ** 2 / (1 / class_sizes).sum()
    dummies = [_answering(support, np.arange(classes) == support.argmax()), _answering(support, shares)]
    without_one = _leave_one_out(confusion, table)

    measures = {}
    for one in catalogue("multiclass", betas(options)):
        pooled = formulas.SHARE_RIGHT if one.key == "accuracy" else one.of_table
        if not isinstance(pooled, Pooled):
            continue
        value = float(pooled.over_classes(table))
        slopes = without_one(pooled, value)
        variance = dot(confusion.squares, slopes**2)
        # MCC and kappa are put on the scale of an accuracy, where chance is not 0.
        chance = min(dot(shares, shares), 0.999) if one.range[0] == -1 else 0.0
        share = float(np.clip(chance + (1 - chance) * value, 0, 1))
        most = macro_size if one.key.endswith("_macro") or one.key == "balanced_accuracy" else size
        effective = effective_size(share, variance * (1 - chance) ** 2, most)
        plain = pooled is formulas.SHARE_RIGHT or one.key.endswith("_micro") or one.key == "recall_weighted"
        measures[one.key] = Measure(
            value,
            0.0 if one.range[0] == -1 else max(float(pooled.over_classes(dummy)) for dummy in dummies),
            "Wilson" if plain else "jackknife Wilson",
            partial(_rescaled_bounds, wilson_bounds(share, effective), chance),
            influence=partial(_cell_influence, confusion.keys, slopes, classes),
            size=effective,
            base=rows,
        )
    return measures


def _rescaled_bounds(bounds: Callable[[float, Any], Bounds], chance: float, level: float, inflation: Any) -> Bounds:
    low, high = bounds(level, inflation)
    return (low - chance) / (1 - chance), (high - chance) / (1 - chance)


def _answering(support: Array, rates: Array) -> Table:
    """The table of a rule that ignores the input and gives each answer at a fixed rate."""
    return Table(0, (support.sum() - support) * rates, support * (1 - rates), support * rates)


def _leave_one_out(confusion: Cells, table: Table) -> Callable[[Pooled, float], Array]:
    """Gives, for each cell, how much a unit of weight in it moves a metric, found by leaving out one of its rows."""
    truth, pred = np.divmod(confusion.keys, len(table.tp))
    wrong, row = truth != pred, np.minimum(confusion.squares / confusion.mass, confusion.mass)

    def less(cell: Array, removed: Array) -> Array:
        return np.where(cell - removed > 1e-9 * cell, cell - removed, 0.0)

    of_truth = Table(0, table.fp[truth], less(table.fn[truth], row * wrong), less(table.tp[truth], row * ~wrong))
    of_pred = Table(0, less(table.fp[pred], row * wrong), table.fn[pred], table.tp[pred])

    def slopes(pooled: Pooled, value: float) -> Array:
        sums = [
            terms.sum() - terms[truth] + in_truth - terms[pred] + in_pred
            for terms, in_truth, in_pred in zip(*map(pooled.terms, (table, of_truth, of_pred)), strict=True)
        ]
        change = np.nan_to_num((value - pooled.combine(*sums)) / row) * (1 - row / confusion.mass.sum())
        return change - dot(change, confusion.mass) / confusion.mass.sum()

    return slopes


def _cell_influence(keys: Array, slopes: Array, classes: int, rows: Rows) -> Iterator[Array]:
    assert rows.models[0].pred is not None
    yield slopes[np.searchsorted(keys, cell_keys(classes, rows.truth, rows.models[0].pred))]
