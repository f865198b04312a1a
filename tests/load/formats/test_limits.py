"""Past a limit comes a refusal that names it, before the rest is read."""

import gzip

import numpy as np
import openpyxl
import pyarrow as pa
import pytest

from reportgen.load.formats import records
from reportgen.load.formats.spreadsheets import text, workbook
from tests.load.support import CSV, read, refusal, says


def test_classes():
    labels = np.arange(25_001)
    assert len(read({"y_true": labels[1:], "y_pred": labels[1:]}).classes) == 25_000
    assert says(refusal({"y_true": labels, "y_pred": labels}), "'y_true'", "25,000")
    assert says(refusal({"y_true": labels % 3, "y_pred": [f"u{n}" for n in labels]}), "'y_pred'", "25,000")
    assert "25,000" in refusal({"y_true": labels[1:], "y_pred": labels[:-1]})


def test_an_id_as_truth_stops_the_scan(file, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 1 << 16)
    path = file("id,y_pred\n" + "".join(f"u{n},1\n" for n in range(200_000)) + "a ragged line that is never reached\n")
    assert says(refusal(path, truth="id"), "'id'", "25,000", "may be an id", "--truth")


def test_scored_classes():
    assert len(read({"y_true": [0, 1], "y_score": np.eye(2, 2000)}).classes) == 2000
    assert says(refusal({"y_true": [0, 1], "y_score": np.eye(2, 2001)}), "2,000", "--pred")


def test_slice_values():
    table = pa.table({"y_true": [0, 1] * 501, "y_pred": [1] * 1002, "shop": [f"s{n}" for n in range(1002)]})
    assert len(set(read(table.slice(2), slice="shop").groups)) == 1000
    assert says(refusal(table.slice(1), slice="shop"), "'shop'", "1,000", "--slice")


@pytest.mark.parametrize(
    ("name", "start", "line"),
    [("p.csv.gz", "", 1), ("p.csv.gz", CSV + "1,1,0.5\n" * 100, 108), ("p.jsonl.gz", '{"y": 1}\n', 2)],
    ids=["header", "row", "json"],
)
def test_line_length(file, name, start, line):
    assert says(refusal(file(gzip.compress(start.encode() + b"x" * 3_000_000, 1), name)), f"line {line}:", "1 MB")


def test_a_long_line_within_the_limit(file):
    assert read(file(f'y_true,y_pred,note\n1,1,"{"x" * 900_000}"\n0,1,\n')).truth == ["1", "0"]


def test_json_document(file, monkeypatch):
    monkeypatch.setattr(records, "LARGEST_DOCUMENT", 1000)
    assert says(refusal(file(gzip.compress(b" " * 1001), "p.json.gz")), "100 MB", "JSON Lines")


def test_workbook(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "y_true", "stray"
    book.save(tmp_path / "p.xlsx")
    assert says(refusal(tmp_path / "p.xlsx"), "50,000,000 cells", "Clear the cells")
    monkeypatch.setattr(workbook, "LARGEST_WORKBOOK", 1000)
    assert says(refusal(tmp_path / "p.xlsx"), "100 MB", "CSV")
