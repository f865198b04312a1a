"""What only ordered classes have: the size and direction of errors, and a cut below each grade."""

from dataclasses import dataclass

from reportgen.result.figures import Metrics
from reportgen.result.model import Mistake


@dataclass(frozen=True)
class Distance:
    """The shares of all rows that are graded so far under the truth, and so far over it."""

    steps: float
    too_low: float
    too_high: float
    or_more: bool = False


@dataclass(frozen=True)
class Cut:
    """The question "is it at least this grade?" as a binary problem."""

    grade: str
    share: float
    flagged: float
    metrics: Metrics


@dataclass(frozen=True)
class Grades:
    median: str
    too_low: float
    too_high: float
    """Shares of all rows."""
    distances: tuple[Distance, ...]
    shades: list[list[int]] | None
    """For each cell of the confusion matrix, how far off it is: 0 to 3."""
    gross_from: float
    gross_share: float
    gross: tuple[tuple[Mistake, float], ...]
    """With prediction minus truth, the farthest first."""
    cuts: tuple[Cut, ...]
