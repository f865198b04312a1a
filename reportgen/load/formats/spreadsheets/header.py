"""Finding the header among the first rows of a text file or a sheet."""

import re
from collections.abc import Sequence

from reportgen.load.conventions import KNOWN_NAMES, plain_name
from reportgen.options import Options

HEADER_SEARCH_ROWS = 60
_FRACTION = re.compile(r"\s*-?\d+[.,]\d*[1-9]\d*\s*")


def known_names(row: Sequence[str], options: Options) -> int:
    """How many of the column names that we expect are in this row."""
    named = {plain_name(name) for name in (options.truth, options.pred, *options.score) if name}
    return len(set(map(plain_name, row)) & (KNOWN_NAMES | named) - {""})


def find_header(rows: Sequence[Sequence[str]], options: Options) -> int | None:
    """The row with the most expected names, among those that fill more cells than the titles above them."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if options.skip_rows is None:
        found, widest = {}, 1
        for index, row in enumerate(rows):
            # R and pandas leave the first column unnamed. The row below may hold a label such as Y, and is no header.
            width = filled[index] + (filled[index] > 1 and filled[index] == len(row) - 1 and not row[0].strip())
            if width > widest and not any(map(_FRACTION.fullmatch, row)):
                found[index] = known_names(row, options)
            widest = max(widest, width)
        if any(found.values()):
            return max(found, key=found.__getitem__)
    least = 2 if options.skip_rows is None and max(filled, default=0) > 1 else 1
    return next((index for index, cells in enumerate(filled) if cells >= least), None)


def column_names(header: Sequence[str]) -> list[str]:
    return [cell.strip() or f"(column {place})" for place, cell in enumerate(header, 1)]


def keeps_blank_rows(columns: int, options: Options) -> bool:
    """Where a file holds nothing but joined labels, a row of blank cells is one whose sets are all empty."""
    return bool(options.label_separator or options.task == "multilabel") and columns <= 2 + len(options.compare)
