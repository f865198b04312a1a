"""The settled way to read an input, and the checked rows that it makes of each chunk."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from reportgen.arrays import Array, in_precision_of
from reportgen.load.cells.lists import matrix
from reportgen.load.cells.values import numbers, sizes
from reportgen.load.columns.groups import OTHER_SPLIT, TRAIN, Clusters, Grouping
from reportgen.load.labels.spellings import MISSING, Coded
from reportgen.load.source import BadValue

OVERSHOOT = 0.001
"""How far a probability may lie outside 0 to 1."""


def sum_tolerance(classes: int) -> float:
    return max(0.01, 0.005 * classes) + 1e-9


def _take(values: Array | None, rows: Array | slice) -> Array | None:
    if values is None:
        return None
    return values[rows] if values.ndim == 1 else values[:, rows]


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

    def take(self, rows: Array | slice) -> "Answers":
        return Answers(
            _take(self.pred, rows), _take(self.scores, rows), _take(self.confidence, rows), _take(self.absent, rows)
        )


@dataclass(frozen=True)
class Rows:
    truth: Array
    models: tuple[Answers, ...]
    count: Array | None = None
    weight: Array | None = None
    cluster: Array | None = None

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Array | slice) -> "Rows":
        models = tuple(answers.take(rows) for answers in self.models)
        return Rows(self.truth[rows], models, *(_take(part, rows) for part in (self.count, self.weight, self.cluster)))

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
    groups: tuple[Array, ...]
    places: Array | None
    """Where the rows are in the chunk. None when they are the whole of it."""
    train: Rows | None
    read: int
    excluded: Counter[str]
    unsummed: int
    """Rows whose probabilities do not add up to 1."""


@dataclass(frozen=True)
class Scores:
    columns: tuple[str, ...]
    kind: str
    places: tuple[int, ...] = ()
    """For a list column, the place in the list of each class's score."""
    of_negative: bool = False
    """A binary model's lone score is stated to be that of the negative class."""
    contrast: bool = False
    """A binary model has a margin for each class, such as two logits. Only their difference says anything."""

    def read(self, table: pa.Table, missing: tuple[str, ...]) -> Array:
        """One line for each column or class."""
        if self.places:
            return np.ascontiguousarray(matrix(table, self.columns[0], len(self.places), missing).T[list(self.places)])
        lines = [numbers(table, column, missing) for column in self.columns]
        return lines[0][np.newaxis] if len(lines) == 1 else np.stack(lines)

    def of_positive(self, lines: Array) -> Array:
        if self.contrast:
            return lines[1] - lines[0]
        return self.complement(lines[0]) if self.of_negative else lines[-1]

    def complement(self, scores: Array) -> Array:
        if self.kind == "margin":
            return -scores
        # Rounded, so that 1 - 0.9 ties with a 0.1 and meets a threshold of 0.1.
        return np.round(1 - scores, 15) if scores.dtype == np.float64 else 1 - scores


@dataclass(frozen=True)
class Model:
    name: str
    pred: Coded | None
    scores: Scores | None
    threshold: float | None = None
    """Where scores are cut. None when the prediction column decides, or nothing does."""
    truth: Coded | None = None
    """The truth in this model's own file, which must agree with the first file's."""

    @property
    def columns(self) -> list[str]:
        labelled = [coded.column for coded in (self.pred, self.truth) if coded]
        return labelled + list(self.scores.columns if self.scores else ())

    @property
    def has_probabilities(self) -> bool:
        return self.scores is not None and self.scores.kind != "margin"


@dataclass(frozen=True)
class Plan:
    classes: tuple[str, ...]
    """Binary: the negative class, then the positive."""
    truth: Coded
    models: tuple[Model, ...]
    missing: tuple[str, ...] = ()
    count: str | None = None
    weight: str | None = None
    split: Coded | None = None
    clusters: Clusters | None = None
    groupings: tuple[Grouping, ...] = ()
    id: str | None = None
    features: tuple[str, ...] = ()

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def columns(self) -> list[str]:
        coded = (self.truth, self.split, self.clusters, *self.groupings)
        answers = [column for model in self.models for column in model.columns]
        return [part.column for part in coded if part] + answers + [name for name in (self.count, self.weight) if name]

    def decode(self, table: pa.Table) -> Batch:
        truth = self.truth.read(table)
        read = [_read_answers(self, model, table, truth) for model in self.models]
        count = sizes(table, self.count, whole=True) if self.count else None
        weight = sizes(table, self.weight, whole=False) if self.weight else None
        cluster = self.clusters.read(table) if self.clusters else None
        models = (replace(read[0].answers, absent=None), *(other.answers for other in read[1:]))
        rows = Rows(truth, models, count, weight, cluster)
        groups = tuple(grouping.read(table, self.missing) for grouping in self.groupings)

        def cases(mask: Array | None) -> int:
            if mask is None:
                return 0
            return int(np.count_nonzero(mask) if count is None else count[mask].sum())

        split = self.split.read(table) if self.split else None
        reasons = {
            "train": None if split is None else split == TRAIN,
            "other_split": None if split is None else split == OTHER_SPLIT,
            "missing_truth": truth == MISSING,
            "missing_prediction": read[0].no_pred,
            "missing_score": read[0].no_score,
        }
        excluded: Counter[str] = Counter()
        used = np.ones(len(table), bool)
        for reason, mask in reasons.items():
            if mask is not None and mask.any():
                excluded[reason] = cases(mask & used)
                used &= ~mask
        total = len(table) if count is None else int(count.sum())
        unsummed = 0 if read[0].unsummed is None else cases(read[0].unsummed & used)

        # A row of no weight is used, and shapes nothing.
        whole = truth >= 0 if rows.mass is None else (truth >= 0) & (rows.mass > 0)
        if read[0].answers.absent is not None:
            whole &= ~read[0].answers.absent
        train = None if split is None else rows.take(np.flatnonzero(whole & (split == TRAIN)))
        if (used := used & whole).all():
            return Batch(rows, groups, None, train, total, +excluded, unsummed)
        places = np.flatnonzero(used)
        groups = tuple(codes[places] for codes in groups)
        return Batch(rows.take(places), groups, places, train, total, +excluded, unsummed)


@dataclass(frozen=True)
class _Read:
    answers: Answers
    no_pred: Array | None
    no_score: Array | None
    unsummed: Array | None


def _read_answers(plan: Plan, model: Model, table: pa.Table, truth: Array) -> _Read:
    if model.truth:
        _check_same_truth(plan, model, model.truth.read(table), truth)
    pred = model.pred.read(table) if model.pred else None
    no_pred, absent = (None, np.zeros(len(table), bool)) if pred is None else (pred == MISSING, pred < 0)
    scores = confidence = no_score = unsummed = None
    if model.scores:
        lines = model.scores.read(table, plan.missing)
        no_score = np.asarray(np.isnan(lines).any(axis=0))
        absent |= no_score
        if model.has_probabilities:
            _check_probabilities(model.scores, lines, truth, absent)
            if len(lines) > 1:
                unsummed = np.abs(lines.sum(axis=0) - 1) > sum_tolerance(len(lines))
        if not plan.is_binary:
            confidence, scores = (lines[0], None) if len(lines) == 1 else (None, lines)
            if pred is None:
                pred = lines.argmax(axis=0).astype(np.int16)
        else:
            scores = model.scores.of_positive(lines)
            if model.scores.kind == "confidence":
                scores = np.where(pred == 1, scores, model.scores.complement(scores))
            if model.threshold is not None:
                pred = (scores >= in_precision_of(scores, model.threshold)).view(np.int8)
    return _Read(Answers(pred, scores, confidence, absent if absent.any() else None), no_pred, no_score, unsummed)


def _check_probabilities(scores: Scores, lines: Array, truth: Array, absent: Array) -> None:
    if not lines.size or (np.fmin.reduce(lines, None) >= 0 and np.fmax.reduce(lines, None) <= 1):
        return
    if (outside := (np.abs(lines - 0.5) > 0.5 + OVERSHOOT + 1e-7) & (truth >= 0) & ~absent).any():
        row = int(outside.any(axis=0).argmax())
        line = int(outside[:, row].argmax())
        column = scores.columns[0 if scores.places else line]
        raise BadValue(column, row, lines[line, row], "A probability lies in 0 to 1. Pass --score-kind margin.")


def _check_same_truth(plan: Plan, model: Model, theirs: Array, truth: Array) -> None:
    if (differs := (theirs != truth) & (theirs >= 0) & (truth >= 0)).any():
        row = int(differs.argmax())
        advice = "Check that --id names the same rows in both." if plan.id else "If their order differs, pass --id."
        problem = f"{model.name} has {plan.classes[theirs[row]]!r} as the truth of this row, so it is another test set."
        raise BadValue(plan.truth.column, row, plan.classes[truth[row]], f"{problem} {advice}")
