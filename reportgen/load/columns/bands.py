"""Numbers cut into bands of about equal rows. Shifting or scaling the numbers moves no row to another band."""

import re
from collections.abc import Iterable
from decimal import ROUND_FLOOR, Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from reportgen.load.plan.groupings import NO_VALUE, Grouping
from reportgen.load.survey import Profile

BANDS = 5
_EDGE = r"(-?\d+(?:\.\d+)?)"
_BAND = re.compile(rf"(?:{_EDGE} to )?under {_EDGE}|{_EDGE} or more")


def bands(column: str, profile: Profile, named: Iterable[str] = ()) -> Grouping:
    """`named` are bands that rules speak of. Their edges are kept, so that a rule outlives a change of the data."""
    assert profile.levels
    levels, below = profile.levels.values, np.cumsum(profile.levels.rows)
    cuts = np.searchsorted(below, below[-1] * np.arange(1, BANDS) / BANDS, side="right")
    # A heap at the lowest value, often 0, gets a band of its own.
    edges = [_shortest(levels[cut - 1], levels[cut]) for cut in np.unique(np.maximum(cuts, 1)) if cut < len(levels)]
    edges = _with_named(edges or [float(str(levels[0]))], named)
    shown = [np.format_float_positional(edge, trim="-") for edge in edges]
    values = [f"under {shown[0]}", *(f"{low} to under {high}" for low, high in pairwise(shown)), f"{shown[-1]} or more"]
    sizes = [profile.numbers // len(values)] * len(values)
    is_share = 0 <= profile.low <= profile.high <= 1
    return Grouping(column, (*values, NO_VALUE), (*sizes, profile.blanks), {}, tuple(edges), is_share=is_share)


def _shortest(under: Any, first: Any) -> float:
    """The number with the fewest digits that parts two neighbouring values, as they are stored."""
    if under < 0 <= first:
        return 0.0
    exact = Decimal(str(first))
    places = range(max(exact.adjusted(), Decimal(str(under)).adjusted()), exact.adjusted() - 18, -1)
    edges = (float(exact.quantize(Decimal(1).scaleb(place), ROUND_FLOOR)) for place in places)
    return next((edge for edge in edges if type(first)(edge) > under), float(exact))


def _with_named(edges: list[float], named: Iterable[str]) -> list[float]:
    spans = []
    for match in filter(None, map(_BAND.fullmatch, named)):
        spans.append((float(match[1] or match[3] or "-inf"), float(match[2] or "inf")))
    stated = {end for span in spans for end in span if np.isfinite(end)}
    replaced = {min(edges, key=lambda edge: abs(edge - end)) for end in stated}
    return sorted(stated | {edge for edge in set(edges) - replaced if not any(a < edge < b for a, b in spans)})


def is_band(value: str) -> bool:
    return bool(_BAND.fullmatch(value))
