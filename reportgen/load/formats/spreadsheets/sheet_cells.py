"""Cells that the workbook reader gives as blank, where they would pass for missing values: errors and bare formulas."""

import re
import zipfile
from io import BytesIO
from xml.etree import ElementTree

NEVER_CALCULATED = "(formula never calculated)"
_MAY_HOLD_THEM = re.compile(rb"""=\s*["']e["']|[<:]f[\s/>]""")
"""Only spares most sheets a slow parse. It may match too much."""


def with_blanks_spelt_out(book: zipfile.ZipFile) -> BytesIO:
    """A copy of the workbook in which those cells are text."""
    members = {name: book.read(name) for name in book.namelist()}
    awaits_calculation = any(map(_asks_for_calculation, (members[n] for n in members if n.endswith("workbook.xml"))))
    copy = BytesIO()
    with zipfile.ZipFile(copy, "w") as changed:
        for name, content in members.items():
            if name.endswith(".xml") and b"sheetData" in content and _MAY_HOLD_THEM.search(content):
                content = _spelt_out(content, awaits_calculation)
            changed.writestr(name, content)
    copy.seek(0)
    return copy


def _asks_for_calculation(workbook: bytes) -> bool:
    settings = ElementTree.fromstring(workbook).find("{*}calcPr")
    return settings is not None and settings.get("fullCalcOnLoad") in ("1", "true")


def _spelt_out(content: bytes, awaits_calculation: bool) -> bytes:
    sheet = ElementTree.fromstring(content)
    cells = sheet.findall("{*}sheetData/{*}row/{*}c")
    for cell in cells:
        if cell.get("t") == "e":
            cell.set("t", "str")
    # A formula of type str may well have been calculated, and have given "".
    formulas = [cell for cell in cells if cell.find("{*}f") is not None and cell.get("t", "n") == "n"]
    # XlsxWriter, and so pandas and polars, store 0 as the result of every formula.
    stand_ins = awaits_calculation and all(cell.findtext("{*}v") in ("0", "", None) for cell in formulas)
    for cell in formulas:
        if stand_ins or not cell.findtext("{*}v"):
            cell[:] = []
            cell.set("t", "str")
            ElementTree.SubElement(cell, cell.tag.removesuffix("c") + "v").text = NEVER_CALCULATED
    return bytes(ElementTree.tostring(sheet, encoding="utf-8"))
