"""What one model does: overall, for each class, at a recommended threshold, and in each group."""

from dataclasses import dataclass
from typing import Literal

from reportgen.result.figures import Metrics

Origin = Literal["costs", "tuned", "constraint"]


@dataclass(frozen=True)
class Outcomes:
    """The four cells of a binary confusion matrix."""

    tn: float
    fp: float
    fn: float
    tp: float

    @property
    def flagged(self) -> float:
        return self.tp + self.fp

    @property
    def total(self) -> float:
        return self.tn + self.fp + self.fn + self.tp


@dataclass(frozen=True)
class Mistake:
    truth: str
    pred: str
    count: float
    share_of_class: float


@dataclass(frozen=True)
class ClassResult:
    label: str
    support: float
    cases: int
    predicted: float | None
    metrics: Metrics


@dataclass(frozen=True)
class Alternative:
    """The advice when a miss costs `factor` times what was stated."""

    factor: float
    threshold: float | None
    outcomes: Outcomes


@dataclass(frozen=True)
class Recommended:
    threshold: float
    shown: float | None
    """A short threshold that decides these rows alike. None when nothing is flagged."""
    origin: Origin
    basis: str
    """What set it: "costs", "min_recall", "min_precision", "top_share", or the key of an F-beta."""
    metrics: Metrics
    outcomes: Outcomes
    cross_fitted: bool
    recall_assured: bool = True
    saving: float | None = None
    """The share of today's cost that it saves."""
    alternatives: tuple[Alternative, ...] = ()


@dataclass(frozen=True)
class Gap:
    """A metric on which some rows are clearly worse than the rest."""

    metric: str
    value: float
    rest: float
    p_value: float


@dataclass(frozen=True)
class Group:
    """A slice or a period."""

    name: str
    where: dict[str, str]
    rows: int
    prevalence: float | None
    flagged_share: float | None
    confusion: list[list[float]] | None
    metrics: Metrics
    error_bound: float
    judged: frozenset[str] = frozenset()
    """The metrics for which it has enough rows."""
    gap: Gap | None = None
    explained_by: str | None = None


@dataclass(frozen=True)
class ModelResult:
    name: str
    rows: int
    threshold: float | None
    confusion: list[list[float]] | None
    outcomes: Outcomes | None
    wrong: float | None
    top_errors: tuple[Mistake, ...]
    metrics: Metrics
    per_class: tuple[ClassResult, ...]
    error_bound: float
    """The most by which ROC-AUC can be off because scores were merged on a grid."""
    gridded: bool
    classes_differ: bool
    """Whether recall varies between the classes by more than chance would have it."""
    recommended: Recommended | None = None
    slices: tuple[Group, ...] = ()
    periods: tuple[Group, ...] = ()


@dataclass(frozen=True)
class Example:
    id: str
    truth: str
    pred: str
    score: float | None
