"""The description of a chart. It holds no words: titles, axis names and keys are set in HTML around it."""

from dataclasses import dataclass
from typing import Any

HALF, THIRD, WIDE, BROAD, STRIP = (3.4, 2.05), (2.25, 1.85), (7.0, 1.2), (7.0, 1.7), (7.0, 0.85)
"""Sizes in inches."""
Ticks = tuple[tuple[float, str], ...]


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
    name: str = ""
    """What the page calls its values, if no key does. It is never drawn."""
    readings: tuple[Any, ...] | None = None
    """The x, y and threshold of each point to read, where those are not just the points that are drawn."""


@dataclass(frozen=True)
class Chart:
    marks: tuple[Mark, ...]
    x: tuple[float, float] = (0, 1)
    y: tuple[float, float] = (0, 1)
    size: tuple[float, float] = HALF
    x_format: str = "number"
    y_format: str = "number"
    """Or "percent", or "count". With ticks of its own, x may be a "date", as an ordinal."""
    x_ticks: Ticks = ()
    log_odds: bool = False
    """Probabilities along x are spaced by their log-odds."""
    open_ends: bool = False
    """The outer bars hold all that lies beyond them."""
    follows: tuple[str, ...] = ()
    """The figures of the threshold explorer that x, and perhaps y, stand for. The page marks them as they move."""
