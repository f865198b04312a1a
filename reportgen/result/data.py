"""What the input holds, and how it was read."""

from dataclasses import dataclass
from typing import Any

from reportgen.task import ScoreKind, Task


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
    score_kind: ScoreKind | None
    score_kind_why: str | None
    positive_why: str | None
    list_order: tuple[str, ...]
    missing_words: tuple[str, ...]
    differing_by_case: tuple[str, ...]
    inferred: dict[str, str]

    def choice(self, role: str) -> Choice | None:
        return next((choice for choice in self.choices if choice.role == role), None)

    def column(self, role: str) -> str | None:
        return choice.columns[0] if (choice := self.choice(role)) else None


@dataclass(frozen=True)
class Clustering:
    count: int
    effective: float
    """The number of equal clusters that would give as much certainty."""
    pooled: bool
    """There were too many to keep apart, so `count` is only a lower bound."""


@dataclass(frozen=True)
class Data:
    """What the input holds."""

    name: str
    reading: Reading
    task: Task
    cases: tuple[int, ...]
    """Unweighted cases of each true class."""
    shares: tuple[float, ...]
    effective_rows: float
    read: int
    excluded: dict[str, int]
    unsummed: int = 0
    repeated_ids: int = 0
    ids_in_training: int = 0
    clusters: Clustering | None = None
    effective_cases: tuple[float, ...] = ()

    @property
    def used(self) -> int:
        return self.read - sum(self.excluded.values())

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @property
    def is_binary(self) -> bool:
        return self.task.is_binary

    @property
    def weighted(self) -> bool:
        return self.reading.column("weight") is not None

    @property
    def positive(self) -> str | None:
        return self.task.positive

    @property
    def largest_class(self) -> str:
        return self.classes[self.shares.index(max(self.shares))]


@dataclass(frozen=True)
class Provenance:
    sha256: str | None
    version: str
    created: str
    options: dict[str, Any]
    """Those that were stated."""
