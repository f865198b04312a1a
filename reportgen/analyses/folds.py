"""How much does a figure vary from fold to fold?"""

from dataclasses import dataclass

import numpy as np

from reportgen.result import Estimate, ModelResult


@dataclass(frozen=True)
class FoldSpread:
    name: str
    figures: list[float]
    span: Estimate
    """The mean, the lowest and the highest."""
    deviation: float


def fold_spread(model: ModelResult, key: str) -> FoldSpread | None:
    figures = [one.value for fold in model.folds if (one := fold.metrics.get(key)) and one.value is not None]
    if len(figures) < 2:
        return None
    return FoldSpread(
        model.name,
        figures,
        Estimate(float(np.mean(figures)), min(figures), max(figures)),
        float(np.std(figures, ddof=1)),
    )
