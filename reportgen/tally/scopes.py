"""The sets of rows that get a tally each: the whole, every slice and period, and the training rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from reportgen.arrays import Array, run_starts
from reportgen.load.plan import Plan
from reportgen.load.settle import Settled
from reportgen.rows import Batch, Rows
from reportgen.tally.score_tables import make_grid
from reportgen.tally.tally import Detail

EXACT_ROWS = 20_000_000
EXACT_SCORES = 400_000_000
"""The most scores, over all classes, models and slices, that are kept one by one."""
GRID_CELLS = 1 << 19
GRID_BUDGET = 40_000_000
"""Cells in all the tables of the whole input; the slices and periods share half as many."""
MOST_PAIRED_CLASSES = 50
MOST_PAIR_VALUES = 32
MOST_GROUP_TABLES = 4000

Where = tuple[tuple[int, int], ...]
"""Conditions on rows, each the index of a grouping and of one of its values. The whole input has none."""


class Scope(NamedTuple):
    model: int
    where: Where = ()
    part: Literal["evaluated", "train", "shared"] = "evaluated"
    """The shared part is the first model's answers on the rows that `model` answered too."""


@dataclass(frozen=True)
class Scopes:
    plan: Plan
    whole: tuple[Detail, ...]
    groups: tuple[Detail, ...]
    paired_values: tuple[Array, ...]
    """For each slice column, a mask of the values that are searched in pairs."""

    @staticmethod
    def answering(scope: Scope) -> int:
        return 0 if scope.part == "shared" else scope.model

    def detail(self, scope: Scope) -> Detail:
        model = self.answering(scope)
        return self.groups[model] if scope.where else self.whole[model]

    def without_detail(self) -> "Scopes":
        """Enough to count the rows and check them."""
        whole = tuple(replace(detail, tables=False) for detail in self.whole)
        return Scopes(replace(self.plan, groupings=(), features=()), whole, (), ())

    def split(self, batch: Batch) -> Iterator[tuple[Where, Rows]]:
        yield (), batch.rows
        for index, codes in enumerate(batch.groups):
            yield from ((((index, code),), batch.rows.take(places)) for code, places in _members(codes))
        for first, second in combinations(range(len(self.paired_values)), 2):
            left, right = np.flatnonzero(self.paired_values[first]), np.flatnonzero(self.paired_values[second])
            keys = _ranks(self.paired_values[first], len(right))[batch.groups[first]]
            keys += _ranks(self.paired_values[second], 1)[batch.groups[second]]
            for key, places in _members(keys):
                where = (first, int(left[key // len(right)])), (second, int(right[key % len(right)]))
                yield where, batch.rows.take(places)


def _ranks(chosen: Array, step: int) -> Array:
    """Each chosen value's rank times `step`. The others are so negative that any sum with them stays so."""
    return np.where(chosen, (np.cumsum(chosen) - 1) * step, -10_000).astype(np.int16)


def _members(codes: Array) -> Iterator[tuple[int, Array]]:
    order = np.argsort(codes, kind="stable")
    starts = run_starts(ordered := codes[order])
    for code, places in zip(ordered[starts].tolist(), np.split(order, starts[1:]), strict=False):
        if code >= 0:
            yield code, places


def plan_scopes(settled: Settled, cuts: list[float]) -> Scopes:
    """`cuts` are thresholds at which a gridded table must stay exact."""
    plan = settled.plan
    slices = plan.slices
    paired = tuple(_commonest(grouping.sizes) for grouping in slices)
    groups = sum(len(grouping.values) for grouping in plan.groupings)
    groups += sum(int(left.sum() * right.sum()) for left, right in combinations(paired, 2))
    copies = 1 + len(plan.groupings) + len(slices) * (len(slices) - 1) // 2

    classes, models = plan.task.size, len(plan.models)
    lines = 1 if plan.task.is_binary else classes
    pairs = not plan.task.is_binary and classes <= MOST_PAIRED_CLASSES
    group_tables = plan.task.is_binary or groups * classes <= MOST_GROUP_TABLES
    exact = settled.rows <= EXACT_ROWS and settled.rows * lines * models * (copies + pairs) <= EXACT_SCORES
    layers = models * (2 if plan.weight else 1)
    whole_cells = GRID_BUDGET // (layers * (2 * lines + pairs * classes**2) * (2 if plan.split else 1))
    group_cells = GRID_BUDGET // (layers * 4 * lines * max(groups, 1))

    whole, grouped = [], []
    for model, sample in zip(plan.models, settled.samples, strict=True):
        detail = Detail(plan.task, model.has_probabilities, pairs=pairs)
        in_groups = replace(detail, pairs=False, tables=group_tables)
        if sample is not None and not exact:
            edges = cuts + ([] if model.threshold is None else [model.threshold])
            detail = replace(detail, grid=make_grid(sample, min(whole_cells, GRID_CELLS), edges))
            if groups:
                in_groups = replace(in_groups, grid=make_grid(sample, min(group_cells, GRID_CELLS), edges))
        whole.append(detail)
        grouped.append(in_groups)
    return Scopes(plan, tuple(whole), tuple(grouped), paired)


def _commonest(sizes: tuple[int, ...]) -> Array:
    chosen = np.zeros(len(sizes), bool)
    chosen[np.argsort(np.negative(sizes), kind="stable")[:MOST_PAIR_VALUES]] = True
    return chosen
