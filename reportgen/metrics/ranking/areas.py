"""ROC-AUC, average precision and KS of one score table, with each row's influence on the first two."""

import math
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Array, dot, places_above, run_starts, running_total
from reportgen.tally.score_tables import ScoreTable


@dataclass(frozen=True)
class Area:
    """The area under a curve, and how a row moves it, which depends only on its place among the positives' scores."""

    value: float
    positive_variance: float = math.nan
    negative_variance: float = math.nan
    steps: tuple[Array, ...] = ()
    """The positives' distinct scores and their ends; the influence of a positive at each, of a negative tied with
    each, and of a negative just below each (and one more, above all)."""
    bias: float = 0.0
    unseen: float = 0.0
    """What one more negative at the top would cost, by as much as it outweighs a positive. The variance misses it."""

    @property
    def variance(self) -> float:
        return self.positive_variance + self.negative_variance

    def influence(self, scores: Array, positive: Array, looked_up: dict[int, Array] | None = None) -> Array:
        """The areas of one table share their scores, and through `looked_up` the slow search among them."""
        if not self.steps:
            return np.zeros(len(scores))
        starts, ends, *influences = self.steps
        looked_up = {} if looked_up is None else looked_up
        if id(starts) not in looked_up:
            above = places_above(starts, scores)
            at = np.maximum(above - 1, 0)
            tied = (above > 0) & (scores < ends[at])
            looked_up[id(starts)] = np.where(positive, at, np.where(tied, at, above + len(starts)) + len(starts))
        return np.concatenate(influences)[looked_up[id(starts)]]


class Ranking:
    """Negatives matter only by where they fall among the positives, so all the work is over the positives' scores."""

    def __init__(self, table: ScoreTable) -> None:
        positives, negatives = table.positives, table.negatives
        self.sizes = positives.size, negatives.size
        self._positives, self._negatives = positives.total, negatives.total
        runs = np.append(run_starts(positives.scores), len(positives.scores))
        self.scores = positives.scores[runs[:-1]]
        if table.grid is None:
            self._ends = np.nextafter(self.scores, np.inf)
        else:
            self._ends = np.append(table.grid, np.inf)[np.searchsorted(table.grid, self.scores, side="right")]
        # Alternately the negatives between two scores, and those tied with one.
        places = np.empty(2 * len(self.scores) + 2, np.intp)
        places[0], places[-1] = 0, len(negatives.scores)
        places[1:-1:2], places[2:-1:2] = negatives.places(self.scores), negatives.places(self._ends)
        below = negatives.mass_before(places)
        self._negatives_below, self._tied = below[1:-1:2], below[2:-1:2] - below[1:-1:2]
        self._negative_squares = np.diff(negatives.squares_before(places))
        before = positives.mass_before(runs)
        self._mass, self.squares = np.diff(before), np.diff(positives.squares_before(runs))
        self._found = self._positives - before

    def _area(self, value: float, positive: Array, tied: Array, between: Array, bias: float = 0.0) -> Area:
        negative = dot(self._negative_squares[::2], between**2) + dot(self._negative_squares[1::2], tied**2)
        steps = self.scores, self._ends, positive, tied, between
        return Area(min(max(value, 0.0), 1.0), dot(self.squares, positive**2), negative, steps, bias)

    def roc_auc(self) -> Area:
        if not (self._positives and self._negatives):
            return Area(math.nan)
        outranks = (self._negatives_below + self._tied / 2) / self._negatives
        value = dot(self._mass, outranks) / self._positives
        outranked = self._found / self._positives
        # DeLong's variances divide by one less than the class size.
        of_positive, of_negative = (
            math.sqrt(size / max(size - 1, 1)) / total
            for size, total in zip(self.sizes, (self._positives, self._negatives), strict=True)
        )
        tied = (outranked[:-1] + outranked[1:]) / 2
        return self._area(
            value, (outranks - value) * of_positive, (tied - value) * of_negative, (outranked - value) * of_negative
        )

    def average_precision(self) -> Area:
        if not self._positives:
            return Area(math.nan)
        flagged = self._found[:-1] + (self._negatives - self._negatives_below)
        flagged = np.maximum(flagged, np.finfo(float).tiny)
        precision = self._found[:-1] / flagged
        value = dot(self._mass, precision) / self._positives
        share = self._mass / flagged
        raises = np.cumsum(share * (1 - precision))
        lowers = running_total(share * precision) / -self._positives
        # Each positive counts in the precision at its own score, which a new row would not.
        bias = dot(self.squares / flagged, 1 - precision) / self._positives
        area = self._area(value, (precision - value + raises) / self._positives, lowers[1:], lowers, bias)
        heavier = self._negatives / self.sizes[1] - self._positives / self.sizes[0] if self._negatives else 0
        if heavier <= 0:
            return area
        return replace(area, unseen=dot(self._mass, precision * heavier / (flagged + heavier)) / self._positives)

    def ks(self) -> float:
        if not (self._positives and self._negatives):
            return math.nan
        missed = 1 - self._found / self._positives
        cleared = self._negatives_below / self._negatives
        return float(max((cleared - missed[:-1]).max(), (missed[1:] - cleared - self._tied / self._negatives).max(), 0))
