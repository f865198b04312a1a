"""The frozen result. Plots, templates and the JSON all show this, and compute nothing of their own."""

from dataclasses import dataclass, field
from typing import Any

from reportgen.options.table import Options
from reportgen.result.evidence import Evidence


@dataclass(frozen=True)
class Choice:
    role: str
    columns: tuple[str, ...]
    why: str
    tool: str = ""
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading:
    """How the input was read, and why."""

    choices: tuple[Choice, ...]
    unused: tuple[str, ...]
    score_kind: str | None
    score_kind_why: str | None
    positive_why: str | None
    list_order: tuple[str, ...]
    missing_words: tuple[str, ...]
    differing_by_case: tuple[str, ...]
    inferred: dict[str, str]

    def choice(self, role: str) -> Choice | None:
        return next((choice for choice in self.choices if choice.role == role), None)


@dataclass(frozen=True)
class Data:
    """What the input holds."""

    name: str
    reading: Reading
    classes: tuple[str, ...]
    cases: tuple[int, ...]
    """Unweighted cases of each true class."""
    shares: tuple[float, ...]
    effective_rows: float
    read: int
    excluded: dict[str, int]
    unsummed: int = 0
    repeated_ids: int = 0
    ids_in_training: int = 0
    clusters: int | None = None
    clusters_pooled: bool = False
    effective_cases: tuple[float, ...] = ()

    @property
    def used(self) -> int:
        return self.read - sum(self.excluded.values())

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def positive(self) -> str | None:
        return self.classes[1] if self.is_binary else None

    @property
    def largest_class(self) -> str:
        return self.classes[self.shares.index(max(self.shares))]


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    baseline: float | None = None
    reason: str | None = None
    noise: float | None = None
    """For a metric that noise alone inflates, the level that noise rarely passes."""


Metrics = dict[str, Estimate]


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
    origin: str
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
class Difference:
    value: float | None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    verdict: str = "inconclusive"
    method: str | None = None
    mine: float | None = None
    theirs: float | None = None


@dataclass(frozen=True)
class Comparison:
    model: str
    against: str
    rows: int
    left_out: int
    only_theirs: int
    metrics: dict[str, Difference]
    fixed: float | None
    broken: float | None
    ranking_unreliable: bool

    def lead(self, lead: "Lead") -> tuple[str, Difference]:
        """The difference that decides: on the lead metric, or the nearest that both models give."""
        key = next(
            key for key in (lead.metric, "balanced_accuracy", *lead.companions, *self.metrics) if key in self.metrics
        )
        return key, self.metrics[key]


@dataclass(frozen=True)
class Disparity:
    """The lowest and the highest value of a rate among the slices of one column."""

    column: str
    metric: str
    lowest: tuple[str, float]
    highest: tuple[str, float]


@dataclass(frozen=True)
class Timeline:
    column: str
    unit: str
    undated: int
    drop: Gap | None = None
    first: str | None = None
    """The first and the last of the periods that the drop covers."""
    last: str | None = None


@dataclass(frozen=True)
class Training:
    rows: int
    metrics: Metrics
    gaps: dict[str, Difference]
    """Evaluated rows minus training rows."""
    overlap: tuple[str, str] | None
    """The first evaluated day and the last training day, if they come in that order."""


@dataclass(frozen=True)
class Previous:
    name: str
    label: str
    created: str
    rows: int
    metrics: Metrics
    changes: dict[str, Difference]
    differs: tuple[str, ...]
    """Which of "classes", "positive", "threshold" and "purpose" are not as they were."""
    prevalence: float | None
    class_psi: float | None
    score_psi: float | None
    shifted: tuple[str, ...]


@dataclass(frozen=True)
class Example:
    id: str
    truth: str
    pred: str
    score: float | None


@dataclass(frozen=True)
class Lead:
    metric: str
    provisional: bool
    why: str
    companions: tuple[str, ...]
    """The metrics to read beside it, the counterweight first."""
    growth: float | None = None
    """About how many times as many rows would halve its interval."""


@dataclass(frozen=True)
class Finding:
    code: str
    severity: str
    section: str
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Requirement:
    rule: str
    metric: str
    status: str
    value: float | None
    operator: str
    limit: float
    where: str | None = None
    """The class or slice that came nearest to failing, or failed furthest."""
    skipped: tuple[str, ...] = ()
    within_noise: bool = False
    end: str = "value"
    against: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Provenance:
    sha256: str | None
    version: str
    created: str


@dataclass(frozen=True)
class Result:
    options: Options
    data: Data
    models: tuple[ModelResult, ...]
    evidence: Evidence
    lead: Lead
    provenance: Provenance
    comparisons: tuple[Comparison, ...] = ()
    disparities: tuple[Disparity, ...] = ()
    timeline: Timeline | None = None
    training: Training | None = None
    previous: tuple[Previous, ...] = ()
    examples: tuple[tuple[Example, ...], ...] = ()
    findings: tuple[Finding, ...] = ()
    requirements: tuple[Requirement, ...] = ()

    @property
    def model(self) -> ModelResult:
        return self.models[0]

    @property
    def latest_previous(self) -> Previous | None:
        """Of reports made at the same moment, the one given last."""
        return max(reversed(self.previous), key=lambda report: report.created, default=None)

    @property
    def group_metric(self) -> str:
        """What slices and periods are shown by: the lead metric, or the nearest that they have."""
        available = next(iter(self.model.slices + self.model.periods), self.model).metrics
        return next(key for key in (self.lead.metric, *self.lead.companions, *available) if key in available)

    @property
    def followed_metrics(self) -> list[str]:
        """Over time: that metric, and the one that dropped if it is another."""
        dropped = [self.timeline.drop.metric] if self.timeline and self.timeline.drop else []
        return list(dict.fromkeys([self.group_metric, *dropped]))

    @property
    def passed(self) -> bool:
        return all(requirement.status == "pass" for requirement in self.requirements)
