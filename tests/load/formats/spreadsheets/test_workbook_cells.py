"""What a workbook shows its user is what is read."""

import re
import zipfile
from datetime import date, timedelta

import openpyxl
import pytest

from tests.commands import refused
from tests.helpers import installed, need
from tests.load.support import ROWS, SCORES, TABLE, read, refusal, says

SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def book():
    made = openpyxl.Workbook()
    for row in (TABLE, *zip(*TABLE.values(), strict=True)):
        made.active.append(list(row))
    return made


@pytest.fixture
def save(tmp_path):
    def saved(book, change=lambda xml: xml):
        book.save(tmp_path / "plain.xlsx")
        with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain, zipfile.ZipFile(tmp_path / "p.xlsx", "w") as changed:
            for name in plain.namelist():
                changed.writestr(name, change(plain.read(name).decode()) if name == SHEET else plain.read(name))
        return tmp_path / "p.xlsx"

    return saved


def prefixed(xml):
    """As the Open XML SDK writes a sheet."""
    return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=").replace('"', "'")


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(book, save, state):
    old = book.copy_worksheet(book.active)
    old.title, old.sheet_state, old["C2"] = "old", state, 0.5
    assert read(save(book)).rows == ROWS
    assert read(save(book), sheet="old").scores[0] == 0.5
    book.active["A1"], book.active["B1"], book.active["C1"] = "Outcome", "Call", "Risk"
    assert says(refusal(save(book)), "hidden sheet", "'old'", "--sheet")
    assert read(save(book), truth="Outcome", score="Risk").scores == SCORES


def test_a_date_that_lost_its_format(book, save):
    for row, value in enumerate(["day", *(date(2024, 1, day) for day in range(7, 12)), 45303.5], 1):
        book.active.cell(row, 4, value)
    assert read(save(book), time="day").groups[-2:] == ["2024-01-11", "2024-01-12"]
    book.active["D7"] = 19_734
    assert says(refusal(save(book), time="day"), "row 7", "19734")


@pytest.mark.parametrize("change", [str, prefixed])
def test_errors_bare_formulas_and_far_cells_however_the_xml_is_spelt(book, save, change):
    book.active["D1"], book.active["D2"] = "spare", "=A2+1"
    assert read(save(book, change)).rows == ROWS
    book.active["C3"] = "#DIV/0!"
    assert says(refusal(save(book, change)), "row 3", "#DIV/0!")
    book.active["C3"], book.active["A4"] = 0.12, "=1"
    assert says(refusal(save(book, change)), "row 4", "'y_true'", "never calculated")
    for far in ("XFD4000", "XFD1048576"):
        book.active[far] = "stray"
        assert "Clear the cells" in refusal(save(book, change))


def test_calculated_formulas_give_their_results(book, save):
    book.active["C2"], book.active["C3"] = "=0.91", '=""'

    def calculated(xml):
        xml = re.sub(r"<f>0.91</f><v ?(/>|></v>)", "<f>0.91</f><v>0.91</v>", xml)
        return xml.replace('<c r="C3"', '<c r="C3" t="str"')

    assert read(save(book, calculated), score="y_score").scores == [SCORES[0], *SCORES[2:]]


def test_the_zeros_that_xlsxwriter_stores_for_formulas_are_no_results(tmp_path):
    need(installed("xlsxwriter"), "xlsxwriter")
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "p.xlsx") as made:
        sheet = made.add_worksheet()
        for row, cells in enumerate([["y_true", "y_pred"], [1, "=A2"], [0, "=A3"]]):
            sheet.write_row(row, 0, cells)
    assert says(refusal(tmp_path / "p.xlsx"), "row 2", "'y_pred'", "never calculated")


@pytest.mark.parametrize(("cell", "stored"), [(date(2024, 1, 12), "-1e18"), (timedelta(45303), "1e18")])
def test_a_cell_on_which_the_reader_panics_or_overflows_is_bad_input(book, save, cell, stored):
    book.active["D2"] = cell
    path = save(book, lambda xml: xml.replace("45303", stored))
    assert "p.xlsx is cut short, damaged" in refused("build p.xlsx -o -", path.parent)
