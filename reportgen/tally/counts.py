"""Everything that the main scan counts. This is the one function that every engine runs on its chunks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import pyarrow as pa

from reportgen.load.plan.plan import Batch, Rows
from reportgen.load.source import Engine
from reportgen.tally.samples import FeatureSample, WorstErrors
from reportgen.tally.scopes import Scope, Scopes
from reportgen.tally.sums import Cells, cell_keys
from reportgen.tally.tally import Tally, tally_rows


def merge_by_key(mine: dict[Any, Any], theirs: dict[Any, Any]) -> None:
    for key, value in theirs.items():
        if key in mine:
            mine[key].merge(value)
        else:
            mine[key] = value


@dataclass
class Counts:
    read: int
    excluded: Counter[str]
    unsummed: int
    tallies: dict[Scope, Tally]
    joint: dict[int, Cells]
    """For each compared model, cells of (truth, first model, it); multiclass: of (0, first is right, it is right)."""
    errors: WorstErrors | None
    features: FeatureSample | None

    def merge(self, other: Self) -> None:
        self.read += other.read
        self.excluded += other.excluded
        self.unsummed += other.unsummed
        merge_by_key(self.tallies, other.tallies)
        merge_by_key(self.joint, other.joint)
        if self.errors and other.errors:
            self.errors.merge(other.errors)
        if self.features and other.features:
            self.features.merge(other.features)


def count_input(engine: Engine, scopes: Scopes, examples: int) -> Counts:
    plan = scopes.plan
    columns = plan.columns + list(plan.features) + ([plan.id] if plan.id and examples else [])
    counts = engine.fold(partial(_count_chunk, scopes, examples), columns, "Counting")
    partly = [
        model
        for model in range(1, len(plan.models))
        if 0 < counts.tallies[Scope(model)].rows < counts.tallies[Scope(0)].rows
    ]
    if partly:
        counts.merge(engine.fold(partial(_count_shared, scopes, partly), plan.columns, "Counting shared rows"))
    return counts


def scoped_rows(scopes: Scopes, batch: Batch) -> Iterator[tuple[Scope, Rows]]:
    for where, rows in scopes.split(batch):
        for model in range(len(scopes.plan.models)):
            answered = rows.of_models(model)
            if len(answered) or not where:
                yield Scope(model, where), answered
    if batch.train is not None and len(batch.train):
        yield Scope(0, part="train"), batch.train.of_models(0)


def _count_chunk(scopes: Scopes, examples: int, table: pa.Table) -> Counts:
    plan = scopes.plan
    batch = plan.decode(table)
    tallies = {scope: tally_rows(rows, scopes.detail(scope)) for scope, rows in scoped_rows(scopes, batch)}
    joint = {}
    for model in range(1, len(plan.models)):
        rows = batch.rows.of_models(0, model)
        first, other = (answers.pred for answers in rows.models)
        if first is not None and other is not None:
            marks = (rows.truth, first, other) if plan.is_binary else (first == rows.truth, other == rows.truth)
            joint[model] = Cells.count(cell_keys(2, *marks), 8, rows.mass, rows.squares)
    errors = WorstErrors.of(plan, examples, table, batch) if examples else None
    features = FeatureSample.of(plan, table, batch) if plan.features else None
    return Counts(batch.read, batch.excluded, batch.unsummed, tallies, joint, errors, features)


def _count_shared(scopes: Scopes, models: list[int], table: pa.Table) -> Counts:
    rows = scopes.plan.decode(table).rows
    tallies = {Scope(model, part="shared"): tally_rows(rows.of_models(0, model), scopes.whole[0]) for model in models}
    return Counts(0, Counter(), 0, tallies, {}, None, None)
