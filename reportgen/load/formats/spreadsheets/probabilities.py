"""The columns of a large text table that plainly hold probabilities. Arrow can read those straight to numbers."""

import re
from collections.abc import Sequence

FEWEST_DISTINCT = 25
"""More than any column of labels has fractions."""
_FRACTION = r"0{0}\d+|\d({0}\d+)?[eE]-\d+|[01]({0}0+)?|"


def probability_columns(rows: Sequence[Sequence[str]], missing: Sequence[str]) -> tuple[set[int], str]:
    """Their places among the first rows, and their decimal mark. A block that holds more is read as text after all."""
    columns = [set(column) for column in zip(*filter(None, rows), strict=False)]
    for mark in "." if any("," in word for word in missing) else ".,":
        fits = re.compile(_FRACTION.format(re.escape(mark))).fullmatch
        if found := {at for at, one in enumerate(columns) if len(one) >= FEWEST_DISTINCT and all(map(fits, one))}:
            return found, mark
    return set(), "."
