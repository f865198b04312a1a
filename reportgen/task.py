"""What kind of problem this is. It is chosen once, when the classes are known, and later stages only ask it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, Self

ScoreKind = Literal["probability", "margin", "confidence", "logit", "log-probability"]
TaskName = Literal["binary", "multiclass", "ordinal", "multilabel"]


class Kind(StrEnum):
    BINARY = "binary"
    MULTICLASS = "multiclass"
    ORDINAL = "ordinal"
    MULTILABEL = "multilabel"


@dataclass(frozen=True)
class Task:
    kind: Kind
    classes: tuple[str, ...]
    """In the order of their codes. Binary: the negative class, then the positive."""
    grades: tuple[float, ...] = ()
    """Where the classes are ordered, the place of each on the scale, rising."""

    @classmethod
    def of(cls, classes: Sequence[str]) -> Self:
        return cls(Kind.BINARY if len(classes) == 2 else Kind.MULTICLASS, tuple(classes))

    @property
    def size(self) -> int:
        return len(self.classes)

    @property
    def is_binary(self) -> bool:
        return self.kind is Kind.BINARY

    @property
    def thresholdable(self) -> bool:
        """Whether one cut through one score makes the decisions."""
        return self.is_binary

    @property
    def exclusive(self) -> bool:
        """Whether a row has one class, and no more."""
        return self.kind is not Kind.MULTILABEL

    @property
    def ordered(self) -> bool:
        return bool(self.grades)

    @property
    def positive(self) -> str | None:
        return self.classes[1] if self.is_binary else None
