"""One model's rows reduced to counts. Two tallies add, and every metric is a function of one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from reportgen.arrays import Array
from reportgen.load.plan.plan import Answers, Rows
from reportgen.tally.score_tables import Pile, ScoreTable
from reportgen.tally.sums import Cells, Moments, cell_keys

EPSILON = float(np.finfo(np.float64).eps)
TOP_K = (2, 3, 5)
TOP_LABEL = "top label"
_BLOCK = 1 << 16


@dataclass(frozen=True)
class Detail:
    """What one tally keeps."""

    classes: int
    probabilities: bool
    tables: bool = True
    pairs: bool = False
    grid: Array | None = None


@dataclass
class Tally:
    detail: Detail
    cases: Array
    """Unweighted cases of each true class."""
    truth: Cells
    confusion: Cells | None = None
    means: dict[str, Moments] = field(default_factory=dict)
    piles: dict[Any, tuple[Pile, ...]] = field(default_factory=dict)

    def merge(self, other: Self) -> None:
        self.cases = self.cases + other.cases
        self.truth.merge(other.truth)
        if self.confusion and other.confusion:
            self.confusion.merge(other.confusion)
        for name, moments in self.means.items():
            moments.merge(other.means[name])
        for name, piles in self.piles.items():
            for pile, more in zip(piles, other.piles[name], strict=True):
                pile.merge(more)

    @property
    def rows(self) -> int:
        return int(self.cases.sum())

    @cached_property
    def tables(self) -> dict[Any, ScoreTable]:
        """By class (binary: class 1 alone), by (class, rival class) for one against one, and by TOP_LABEL."""
        sides = {name: [pile.finish() for pile in piles] for name, piles in self.piles.items()}
        return {
            name: ScoreTable(pair[0] if len(pair) == 2 else sides[name[0]][0], pair[-1], self.detail.grid)
            for name, pair in sides.items()
        }


def tally_rows(rows: Rows, detail: Detail) -> Tally:
    """The tally of the first model of these rows."""
    answers, mass, squares, classes = rows.models[0], rows.mass, rows.squares, detail.classes
    truth = Cells.count(rows.truth, classes, mass, squares)
    cases = truth if rows.weight is None else Cells.count(rows.truth, classes, rows.count, None)
    tally = Tally(detail, cases.dense(classes)[0], truth)
    if answers.pred is not None:
        tally.confusion = Cells.count(cell_keys(classes, rows.truth, answers.pred), classes**2, mass, squares)
    # Blocks that fit the processor's cache make the arithmetic on each row about twice as quick.
    for start in range(0, max(len(rows), 1), _BLOCK):
        block = rows.take(slice(start, start + _BLOCK))
        for name, values in row_values(block.truth, block.models[0], detail):
            moments = Moments.of(values, block.mass, block.squares)
            if tally.means.setdefault(name, moments) is not moments:
                tally.means[name].merge(moments)
    if detail.tables:
        for name, scores, masks in _sides(rows.truth, answers, detail):
            tally.piles[name] = tuple(
                Pile(scores[mask], _pick(mass, mask), _pick(squares, mask), detail.grid) for mask in masks
            )
    return tally


def _pick(weights: Array | None, mask: Array) -> Array | None:
    return None if weights is None else weights[mask]


def _sides(truth: Array, answers: Answers, detail: Detail) -> Iterator[tuple[Any, Array, tuple[Array, ...]]]:
    scores, top = answers.scores, answers.confidence
    right = truth == answers.pred
    if scores is not None and detail.classes == 2:
        yield 1, scores, (truth == 1, truth == 0)
    elif scores is not None:
        members = [np.flatnonzero(truth == label) for label in range(detail.classes)]
        for label, line in enumerate(scores):
            yield label, line, (members[label], truth != label)
            if detail.pairs:
                yield from (((label, rival), line, (rows,)) for rival, rows in enumerate(members) if rival != label)
        if detail.probabilities:
            top, right = scores.max(axis=0), truth == scores.argmax(axis=0)
    if top is not None:
        yield TOP_LABEL, top, (right, ~right)


def row_values(truth: Array, answers: Answers, detail: Detail) -> Iterator[tuple[str, Array]]:
    """For each metric that is a plain mean over rows, each row's value."""
    scores = answers.scores
    if scores is None:
        return
    if detail.classes == 2:
        if detail.probabilities:
            scores = scores.astype(np.float64, copy=False)
            yield "brier", np.square(scores - truth)
            yield "log_loss", _surprise(np.abs((1 - truth) - np.clip(scores, 0, 1)))
            yield "score", scores
            yield "score_variance", scores * (1 - scores)
        return
    own = scores[truth, np.arange(len(truth))]
    if detail.probabilities:
        exact = own.astype(np.float64)
        yield "log_loss", _surprise(exact)
        others = np.einsum("kn,kn->n", scores, scores, dtype=np.float64) - exact**2
        yield "brier", np.maximum(others, 0) + (1 - exact) ** 2
    # As in scikit-learn, a tie goes to the later class.
    ahead = np.zeros(len(truth), np.int16)
    for label, line in enumerate(scores):
        ahead += (line > own) | ((line == own) & (label > truth))
    yield from ((f"top_{k}_accuracy", (ahead < k).astype(np.float64)) for k in TOP_K if k < detail.classes)


def _surprise(probability: Array) -> Array:
    return -np.log(np.clip(probability, EPSILON, 1 - EPSILON))
