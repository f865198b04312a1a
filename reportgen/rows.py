"""Checked rows, as arrays: what reading gives and counting takes."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Array, pick


@dataclass(frozen=True)
class Answers:
    """What one model said about some rows."""

    pred: Array | None
    scores: Array | None
    """Binary: the positive class's score for each row. Multiclass: one line of scores for each class."""
    confidence: Array | None = None
    """The score of the predicted class, where a multiclass model gives no other."""
    absent: Array | None = None
    """Rows that a compared model has no answer for."""
    looked_up: dict[int, Array] = field(default_factory=dict, compare=False)
    """Where the scores fall in finished tables, kept for the next metric that asks."""

    def sureness(self) -> Array | None:
        """Of probabilities: that of the answer given."""
        if self.scores is None or self.pred is None:
            return self.confidence
        if self.scores.ndim == 2:
            return self.scores[np.maximum(self.pred, 0), np.arange(len(self.pred))]
        # Rounded, so that 1 - 0.3 meets a cut of 0.7.
        return np.where(self.pred == 1, self.scores, (1 - self.scores).round(15 if self.scores.itemsize > 4 else 7))

    def take(self, rows: Array | slice) -> "Answers":
        return Answers(
            pick(self.pred, rows), pick(self.scores, rows), pick(self.confidence, rows), pick(self.absent, rows)
        )


@dataclass(frozen=True)
class Rows:
    truth: Array
    models: tuple[Answers, ...]
    count: Array | None = None
    weight: Array | None = None
    cluster: Array | None = None
    stake: Array | None = None
    """What it costs to get each row wrong."""

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Array | slice) -> "Rows":
        models = tuple(answers.take(rows) for answers in self.models)
        return Rows(
            self.truth[rows],
            models,
            *(pick(part, rows) for part in (self.count, self.weight, self.cluster, self.stake)),
        )

    def of_models(self, *models: int) -> "Rows":
        """Only these models, on the rows that all of them answered."""
        rows = replace(self, models=tuple(self.models[model] for model in models))
        absent = [answers.absent for answers in rows.models if answers.absent is not None]
        return rows.take(np.flatnonzero(~np.logical_or.reduce(absent))) if absent else rows

    @property
    def mass(self) -> Array | None:
        """Each row's part in a sum. None when that is 1."""
        if self.count is None or self.weight is None:
            return self.weight if self.count is None else self.count
        return self.count * self.weight

    @property
    def squares(self) -> Array | None:
        """Each row's part in a variance: counts repeat a row, weights stretch it. None when that is its mass."""
        return None if self.weight is None else self.mass * self.weight


@dataclass(frozen=True)
class Batch:
    rows: Rows
    groups: dict[int, Array]
    """Each row's value, by the place of the grouping in the plan."""
    places: Array | None
    """Where the rows are in the chunk. None when they are the whole of it."""
    train: Rows | None
    read: int
    excluded: Counter[str]
    unsummed: int
    """Rows whose probabilities do not add up to 1."""
    validation: Rows | None = None
    unanswered: "Batch | None" = None
    """The rows that the first model gave no answer for. A truth that no answered row has is one past the last class."""

    def answered_by(self, model: int) -> tuple[Rows, dict[int, Array]]:
        absent = self.rows.models[model].absent
        groups = self.groups if absent is None else {at: codes[~absent] for at, codes in self.groups.items()}
        return self.rows.of_models(model), groups
