"""Small scans that answer a question about several columns at once. Each runs only when its question comes up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from reportgen.arrays import Array
from reportgen.load.cells.numbers import numbers, parse_numbers, sizes
from reportgen.load.cells.values import column_of
from reportgen.load.labels.spellings import Coded
from reportgen.load.plan import Scores
from reportgen.load.plan.answers import sum_tolerance
from reportgen.load.plan.groupings import EVALUATED
from reportgen.load.survey import Profile, Survey


@dataclass
class _Sums:
    values: Array

    def merge(self, other: Self) -> None:
        self.values = self.values + other.values


def cases_by_label(
    survey: Survey, labelled: list[Coded], scores: Scores | None, split: Coded | None, size_columns: dict[str, bool]
) -> Array:
    """For each label column, the cases of each class among the rows that will be evaluated."""
    columns = [*(coded.column for coded in (*labelled, split) if coded), *(scores.columns if scores else ())]
    count = partial(_count_cases, labelled, scores, split, size_columns, survey.missing)
    return survey.engine.fold(count, columns + list(size_columns), "Checking labels").values


def _count_cases(
    labelled: list[Coded],
    scores: Scores | None,
    split: Coded | None,
    size_columns: dict[str, bool],
    missing: tuple[str, ...],
    table: pa.Table,
) -> _Sums:
    codes = np.stack([coded.read(table) for coded in labelled])
    used, cases = (codes >= 0).all(axis=0), np.ones(len(table))
    if scores:
        used &= ~np.isnan(scores.read(table, missing)).any(axis=0)
    if split:
        used &= split.read(table) == EVALUATED
    for column, whole in size_columns.items():
        size = sizes(table, column, whole)
        cases *= size if whole else size > 0
    classes = 1 + max(code for coded in labelled for code in coded.codes.values())
    return _Sums(np.stack([np.bincount(line[used], cases[used], classes) for line in codes]))


@dataclass
class ScoresByPrediction:
    """A lone score's range and mean on the rows predicted as each of two classes."""

    rows: Array
    total: Array
    low: Array
    high: Array

    def merge(self, other: Self) -> None:
        self.rows, self.total = self.rows + other.rows, self.total + other.total
        self.low, self.high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)

    def rises_with(self) -> int | None:
        if not self.rows.all() or (means := self.total / self.rows)[0] == means[1]:
            return None
        return int(means.argmax())

    def separates(self) -> bool:
        return bool(self.rows.all() and (self.low >= self.high[::-1]).any() and self.low.min() < self.high.max())


def scores_by_prediction(survey: Survey, pred: Coded, column: str) -> ScoresByPrediction:
    count = partial(_summarise_scores, pred, column, survey.missing)
    return survey.engine.fold(count, [pred.column, column], "Checking scores")


def _summarise_scores(pred: Coded, column: str, missing: tuple[str, ...], table: pa.Table) -> ScoresByPrediction:
    codes, scores = pred.read(table), numbers(table, column, missing)
    sides = [scores[(codes == code) & ~np.isnan(scores)].astype(np.float64) for code in (0, 1)]
    summaries = [(len(side), side.sum(), side.min(initial=np.inf), side.max(initial=-np.inf)) for side in sides]
    return ScoresByPrediction(*np.array(summaries).T)


def are_class_probabilities(survey: Survey, truth: Coded, columns: list[str]) -> bool:
    """Whether columns, in class order, add up to 1 on every row and are more than a one-hot copy of the truth."""
    count = partial(_compare_with_truth, truth, columns, survey.missing)
    rows, unsummed, copies = survey.engine.fold(count, [truth.column, *columns], "Checking scores").values
    return bool(rows and not unsummed and copies < rows)


def _compare_with_truth(truth: Coded, columns: list[str], missing: tuple[str, ...], table: pa.Table) -> _Sums:
    lines = np.stack([parse_numbers(column_of(table, column), missing) for column in columns])
    codes = truth.read(table)
    rows = np.flatnonzero(np.isfinite(lines).all(axis=0) & (codes >= 0))
    unsummed = np.abs(lines[:, rows].sum(axis=0) - 1) > sum_tolerance(len(columns))
    return _Sums(np.array([len(rows), unsummed.sum(), (lines[codes[rows], rows] == 1).sum()]))


def scores_on_labelled_rows(survey: Survey, scores: Scores, labelled: Sequence[Coded]) -> Profile:
    columns = [*scores.columns, *(coded.column for coded in labelled)]
    return survey.derived(partial(_labelled_scores, scores, labelled, survey.missing), columns)


def _labelled_scores(scores: Scores, labelled: Sequence[Coded], missing: tuple[str, ...], table: pa.Table) -> Array:
    return scores.read(table, missing)[:, np.all([coded.read(table) >= 0 for coded in labelled], axis=0)]


def row_sums(survey: Survey, scores: Scores) -> Profile:
    return survey.derived(partial(_row_sums, scores, survey.missing), scores.columns)


def _row_sums(scores: Scores, missing: tuple[str, ...], table: pa.Table) -> Array:
    return scores.read(table, missing).sum(axis=0)


def positive_scores(survey: Survey, scores: Scores) -> Profile:
    return survey.derived(partial(_positive_scores, scores, survey.missing), scores.columns)


def _positive_scores(scores: Scores, missing: tuple[str, ...], table: pa.Table) -> Array:
    return scores.of_positive(scores.read(table, missing))


def share_predicted_by_largest(survey: Survey, pred: Coded, scores: Scores) -> float:
    """How often the predicted class has the largest score of its row."""
    count = partial(_count_agreement, pred, scores)
    rows, agreeing = survey.engine.fold(count, [pred.column, *scores.columns], "Checking scores").values
    return float(agreeing / max(rows, 1))


def _count_agreement(pred: Coded, scores: Scores, table: pa.Table) -> _Sums:
    lines, codes = scores.read(table, ()), pred.read(table)
    rows = np.flatnonzero(~np.isnan(lines).any(axis=0) & (codes >= 0))
    return _Sums(np.array([len(rows), (lines[codes[rows], rows] == lines[:, rows].max(axis=0)).sum()]))
