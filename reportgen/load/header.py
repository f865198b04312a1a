"""Finding the header among the first rows of a text file or a sheet."""

from collections.abc import Sequence

from reportgen.load.conventions import KNOWN_NAMES, plain_name
from reportgen.options import Options

HEAD_ROWS = 60


def known_names(row: Sequence[str], options: Options) -> int:
    """How many cells of this row are column names that we expect."""
    named = {plain_name(name) for name in (options.truth, options.pred, *options.score) if name}
    return sum(plain_name(cell) in KNOWN_NAMES or plain_name(cell) in named for cell in row)


def find_header(rows: Sequence[Sequence[str]], options: Options) -> int | None:
    """The first row with an expected name, if the rows above fill fewer cells, as titles do."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if options.skip_rows is None:
        for index, row in enumerate(rows):
            if filled[index] > max([1, *filled[:index]]) and known_names(row, options):
                return index
    least = 2 if options.skip_rows is None and max(filled, default=0) > 1 else 1
    return next((index for index, cells in enumerate(filled) if cells >= least), None)


def column_names(header: Sequence[str]) -> list[str]:
    return [cell.strip() or f"(column {place})" for place, cell in enumerate(header, 1)]
