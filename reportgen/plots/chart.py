"""The description of a chart. It holds no words: titles, axis names and keys are set in HTML around it."""

from dataclasses import dataclass
from typing import Any

HALF, THIRD, WIDE, BROAD, STRIP = (3.4, 2.05), (2.25, 1.85), (7.0, 1.2), (7.0, 1.7), (7.0, 0.85)
"""Sizes in inches."""


@dataclass(frozen=True)
class Mark:
    kind: str
    """"line", "band", "bars", "dots" or "whiskers"."""
    x: Any
    y: Any
    style: str
    """A name in the palette, which the stylesheet's keys repeat."""
    top: Any = None
    """For a band or whiskers, the upper ends; `y` has the lower ones."""


@dataclass(frozen=True)
class Chart:
    marks: tuple[Mark, ...]
    x: tuple[float, float] = (0, 1)
    y: tuple[float, float] = (0, 1)
    size: tuple[float, float] = HALF
    x_format: str = "number"
    y_format: str = "number"
    """Or "percent", or "count"."""
    x_ticks: tuple[tuple[float, str], ...] = ()
