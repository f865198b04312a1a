"""Everything that the main scan counts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import pyarrow as pa

from reportgen.load.engine import Scan
from reportgen.rows import Batch, Rows
from reportgen.tally.counting import RunningTally, count_rows
from reportgen.tally.row_details import detailed
from reportgen.tally.samples import FeatureSample, WorstErrors
from reportgen.tally.scopes import Scope, Scopes
from reportgen.tally.sums import Cells, cell_keys
from reportgen.tally.tally import Tally
from reportgen.task import Task


def merge_by_key(mine: dict[Any, Any], theirs: dict[Any, Any]) -> None:
    for key, value in theirs.items():
        if key in mine:
            mine[key].merge(value)
        else:
            mine[key] = value


@dataclass(frozen=True)
class Counts:
    read: int
    excluded: Counter[str]
    unsummed: int
    tallies: Mapping[Scope, Tally]
    joint: Mapping[int, Cells]
    """For each compared model, cells of (truth, first model, it); multiclass: of (0, first is right, it is right)."""
    errors: WorstErrors | None
    features: FeatureSample | None


@dataclass
class RunningCounts:
    tallies: dict[Scope, RunningTally]
    read: int = 0
    excluded: Counter[str] = field(default_factory=Counter)
    unsummed: int = 0
    joint: dict[int, Cells] = field(default_factory=dict)
    errors: WorstErrors | None = None
    features: FeatureSample | None = None
    unanswered: dict[Scope, Cells] = field(default_factory=dict)

    def merge(self, other: Self) -> None:
        self.read += other.read
        self.excluded += other.excluded
        self.unsummed += other.unsummed
        merge_by_key(self.tallies, other.tallies)
        for model, cells in other.joint.items():
            self.joint[model] += cells
        for scope, cells in other.unanswered.items():
            self.unanswered[scope] = self.unanswered[scope] + cells if scope in self.unanswered else cells
        if self.errors and other.errors:
            self.errors.merge(other.errors)
        if self.features and other.features:
            self.features.merge(other.features)

    def finish(self) -> Counts:
        tallies = {
            scope: replace(tally.finish(), unanswered=self.unanswered.get(scope))
            for scope, tally in self.tallies.items()
        }
        return Counts(self.read, self.excluded, self.unsummed, tallies, self.joint, self.errors, self.features)


def main_scan(scopes: Scopes, examples: int) -> Scan[RunningCounts]:
    plan = scopes.plan
    columns = plan.columns + list(plan.features) + ([plan.id] if plan.id and examples else [])
    columns += [one.column for one in detailed(plan) if examples and one.column not in columns]
    return Scan(partial(_count_chunk, scopes, examples), columns, "Counting")


def shared_rows_scan(scopes: Scopes, counts: RunningCounts) -> Scan[RunningCounts] | None:
    """Where a compared model answers only some rows, the first model is counted again on those."""
    rows = [counts.tallies[Scope(model)].rows for model in range(len(scopes.plan.models))]
    partly = [model for model, answered in enumerate(rows) if 0 < answered < rows[0]]
    return Scan(partial(_count_shared, scopes, partly), scopes.plan.columns, "Counting shared rows") if partly else None


def groups_scan(scopes: Scopes) -> Scan[RunningCounts]:
    """For tallies that turn out to be wanted after the main scan."""
    return Scan(partial(_count_groups, scopes), scopes.plan.columns, "Counting groups")


def _count_groups(scopes: Scopes, table: pa.Table) -> RunningCounts:
    batch = scopes.plan.decode(table)
    return RunningCounts(_tallies(scopes, batch), unanswered=_unanswered(scopes, batch))


def _unanswered(scopes: Scopes, batch: Batch) -> dict[Scope, Cells]:
    """Of the first model."""
    if batch.unanswered is None:
        return {}
    parts = scopes.only(scope for scope in scopes.wanted if not scope.model).split(batch.unanswered)
    return {scope: Cells.count(rows.truth, scopes.plan.task.size + 1, rows.mass, rows.squares) for scope, rows in parts}


def _tallies(scopes: Scopes, batch: Batch) -> dict[Scope, RunningTally]:
    return {scope: count_rows(rows, scopes.detail(scope)) for scope, rows in scopes.split(batch)}


def _count_chunk(scopes: Scopes, examples: int, table: pa.Table) -> RunningCounts:
    plan = scopes.plan
    batch = plan.decode(table)
    tallies = _tallies(scopes, batch)
    joint = {}
    for model in range(1, len(plan.models)):
        if cells := joint_cells(batch.rows.of_models(0, model), plan.task):
            joint[model] = cells
    errors = WorstErrors.of(plan, examples, table, batch) if examples else None
    features = FeatureSample.of(plan, table, batch) if plan.features else None
    return RunningCounts(
        tallies, batch.read, batch.excluded, batch.unsummed, joint, errors, features, _unanswered(scopes, batch)
    )


def _count_shared(scopes: Scopes, models: list[int], table: pa.Table) -> RunningCounts:
    rows = scopes.plan.decode(table).rows
    tallies = {Scope(model, part="shared"): count_rows(rows.of_models(0, model), scopes.whole[0]) for model in models}
    return RunningCounts(tallies)


def joint_cells(rows: Rows, task: Task) -> Cells | None:
    first, other = (answers.pred for answers in rows.models)
    if first is None or other is None:
        return None
    marks = (rows.truth, first, other) if task.is_binary else (first == rows.truth, other == rows.truth)
    return Cells.count(cell_keys(2, *marks), 8, rows.mass, rows.squares)
