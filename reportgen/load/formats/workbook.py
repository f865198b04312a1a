"""Excel workbooks."""

import re
import zipfile
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any

import pyarrow as pa

from reportgen.errors import InputError, listing, quote
from reportgen.load.cells.values import spelling
from reportgen.load.formats.header import HEADER_SEARCH_ROWS, column_names, find_header, keeps_blank_rows, known_names
from reportgen.load.formats.objects import array_from
from reportgen.load.source import Source, TableSource
from reportgen.options import Options

LARGEST_WORKBOOK = 100_000_000
MOST_CELLS = 50_000_000
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')
_ERROR_CELL = re.compile(rb'(<c [^>]*?)t="e"')


def read_workbook(path: Path, name: str, options: Options) -> Source:
    skipped = options.skip_rows or 0
    sheets = {title: rows[skipped:] for title, rows in _read_sheets(path, name, options.sheet).items()}
    heads = {title: [list(map(spelling, row)) for row in rows[:HEADER_SEARCH_ROWS]] for title, rows in sheets.items()}
    headers = {title: at for title, head in heads.items() if (at := find_header(head, options)) is not None}
    if not headers:
        raise InputError(f"{name} is empty: it has no header and no rows.")
    titles = [title for title, at in headers.items() if known_names(heads[title][at], options)] or list(headers)
    if len(titles) > 1:
        raise InputError(f"{name} has several sheets that could be meant: {listing(titles)}. Pick one with --sheet.")

    title, first = titles[0], headers[titles[0]] + 1
    numbered = enumerate(sheets[title][first:], skipped + first + 1)
    names = column_names(heads[title][first - 1])
    keeps_blank = keeps_blank_rows(len(names), options)
    filled = {line: row for line, row in numbered if keeps_blank or any(str(cell).strip() for cell in row)}
    columns = [array_from([None if row[at] == "" else row[at] for row in filled.values()]) for at in range(len(names))]
    lines = list(filled)
    source = TableSource(
        name, pa.table(columns, names=names), [path], lambda row: f"{name}, sheet {quote(title)}, row {lines[row]}"
    )
    source.notes = {} if options.sheet else {"sheet": title}
    above = [row for row in heads[title][: first - 1] if any(row)]
    if above and options.skip_rows is None:
        source.notes["skip_rows"] = str(first - 1)
    return source


def _read_sheets(path: Path, name: str, only: str | None) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(_with_errors_as_text(path, name)) as book:
            if only is not None and only not in book.sheet_names:
                raise InputError(f"{name} has no sheet {quote(only)}. For --sheet it has {listing(book.sheet_names)}.")
            titles = book.sheet_names if only is None else [only]
            return {title: book.get_sheet_by_name(title).to_python(skip_empty_area=False) for title in titles}
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"{name} is cut short, damaged or not a workbook ({error}). Save it again, or give it its format's ending."
        ) from None


def _with_errors_as_text(path: Path, name: str) -> BytesIO:
    """The reader gives a cell such as #DIV/0! as blank, which would pass for a missing value."""
    copy = BytesIO()
    with zipfile.ZipFile(path) as original, zipfile.ZipFile(copy, "w") as changed:
        if sum(member.file_size for member in original.infolist()) > LARGEST_WORKBOOK:
            raise InputError(f"{name} is over the limit of 100 MB for a workbook once unpacked. Save it as CSV.")
        for member in original.namelist():
            content = original.read(member)
            _refuse_far_cells(content, name)
            changed.writestr(member, _ERROR_CELL.sub(rb'\1t="str"', content))
    copy.seek(0)
    return copy


def _refuse_far_cells(sheet: bytes, name: str) -> None:
    """The reader sets memory aside for every cell up to the farthest one, and aborts the process if it cannot."""
    letters, rows = {b"A"}, 0
    for cell in _FILLED_CELL.finditer(sheet):
        letters.add(cell[1])
        rows = max(rows, int(cell[2]))
    last = max(letters, key=lambda column: (len(column), column))
    if rows * sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last))) > MOST_CELLS:
        raise InputError(
            f"{name} has values as far out as column {last.decode()} and row {rows:,}, over the limit of "
            f"{MOST_CELLS:,} cells in a sheet. Clear the cells outside the table, or save it as CSV."
        )
