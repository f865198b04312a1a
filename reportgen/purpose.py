"""What the model is for, and how sure the figures should be. Statistics see this, and no other option."""

from dataclasses import dataclass
from typing import Literal

Goal = Literal["few-false-alarms", "few-misses", "balance", "ranking", "top-of-list", "probabilities", "equal-classes"]
USUAL_BETAS = (1.0, 0.5, 2.0)
USUAL_LEVEL = 0.95


@dataclass(frozen=True)
class Purpose:
    goal: Goal | None = None
    metric: str | None = None
    costs: tuple[float, float] | None = None
    """Of a false alarm and of a miss."""
    min_recall: float | None = None
    min_precision: float | None = None
    top_share: float | None = None
    betas: tuple[float, ...] = USUAL_BETAS
    level: float = USUAL_LEVEL
    required: tuple[str, ...] = ()
    """The metrics that rules test."""

    @property
    def has_limits(self) -> bool:
        return bool(self.min_recall or self.min_precision or self.top_share)
