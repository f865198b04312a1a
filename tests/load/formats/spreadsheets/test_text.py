"""CSV and TSV, as people, spreadsheets and R write them."""

import csv
import gzip
import io
import random
import re
from itertools import product

import pytest

from reportgen.load.formats.spreadsheets import text
from tests.load.support import CSV, ROWS, SCORES, TRUTH, read, refusal, says

HEADER, *LINES = CSV.splitlines()
QUOTED_HEADER = '"y_true","y_pred","y_score"'


def lines(*parts):
    return "\n".join(parts) + "\n"


def with_row_names(header, pattern, separator):
    return lines(header, *(pattern.format(7 * n + 3) + line for n, line in enumerate(LINES))).replace(",", separator)


SAME_TABLE = {
    "plain": CSV,
    "semicolons": CSV.replace(",", ";"),
    "tabs": CSV.replace(",", "\t"),
    "pipes": CSV.replace(",", "|"),
    "windows": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old mac": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "blank rows": lines("", HEADER, "", *LINES[:3], "   ", *LINES[3:], "", ""),
    "bare separators": lines(HEADER, *LINES[:3], ",,", *LINES[3:], ",,", ","),
    "trailing separator": CSV.replace("\n", ",\n"),
    "trailing separator below the header": lines(HEADER, *(line + "," for line in LINES)),
    "spaces": CSV.replace(",", " , "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CSV),
    "spaces around quotes": re.sub(r"[^,\n]+", r' "\g<0>" ', CSV),
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"0\.(\d+)", r'"0,\1"', CSV),
    "percent": re.sub(r"0\.(\d+)", r"\1%", CSV),
    "french percent": re.sub(r"0\.(\d+)", "\\1,0\u202f%", CSV.replace(",", ";")),
    "exponents": re.sub(r"0\.(\d)(\d)", r"\1.\2E-01", CSV),
    "header in words": lines("Y True ,y-pred,Y.Score", *LINES),
    "title": lines("Scores for March", "", HEADER, *LINES),
    "padded title": lines("Scores,,", ",,", HEADER, *LINES),
    "details that name a role": lines("Model,forest", "Target,churn", HEADER, *LINES),
    "group names above": lines("Known,Model,", HEADER, *LINES),
    "excel's sep line": "sep=;\n" + CSV.replace(",", ";"),
    "pandas index": with_row_names("," + HEADER, "{},", ","),
    "R write.csv": with_row_names('"",' + QUOTED_HEADER, '"{}",', ","),
    "R write.csv2": with_row_names('"",' + QUOTED_HEADER, '"{}",', ";").replace(".", ","),
    "R write.table": with_row_names(QUOTED_HEADER, '"{}",', " "),
    "R write.table with commas": with_row_names(QUOTED_HEADER, '"{}",', ","),
    "R write.table unquoted": with_row_names(HEADER, "{},", "\t"),
    "notes with everything": lines(HEADER + ",note", *(line + ',"a, ""b"";\n|c"' for line in LINES)),
    "inches": lines(HEADER + ",size", *(line + ',15" wide' for line in LINES)),
    "unused twin columns": lines(HEADER + ",x,x", *(line + ",1,2" for line in LINES)),
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_one_table_however_it_was_saved(file, content):
    found = read(file(content))
    assert found.rows == ROWS
    assert found.excluded == {}


@pytest.mark.parametrize("name", ["p.csv.gz", "p.TSV.GZ", "p.gz"])
def test_gzip(file, name):
    assert read(file(gzip.compress(CSV.encode()), name)).rows == ROWS


def test_a_label_that_looks_like_a_column_name_is_no_header(file):
    found = read(file('"",".pred_Y",".pred_N","Class"\n"1",0.9,0.1,"Y"\n"2",0.2,0.8,"N"\n"3",0.3,0.7,"N"\n'))
    assert found.truth == ["Y", "N", "N"]
    found = read(file(",Rain,Prediction (Rain)\n0,Y,Y\n1,N,Y\n2,N,N\n"))
    assert found.truth == ["Y", "N", "N"]


def test_stated_layout(file):
    path = file(lines("a~b~c~d", CSV.replace(",", "~")))
    assert read(path, delimiter="~", skip_rows=1).rows == ROWS
    assert read(file(CSV.replace(",", "\t")), delimiter="tab").rows == ROWS
    assert "--delimiter takes one character" in refusal(path, delimiter="~~")
    assert "--skip-rows" in refusal(path, skip_rows=50)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_are_stated_and_never_guessed(file, encoding):
    path = file("y_true,y_pred\ncafé,thé\nthé,thé\n".encode(encoding))
    assert says(refusal(path), "preds.csv", "--encoding")
    assert read(path, encoding=encoding).truth == ["café", "thé"]


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("0,0", ["found 2 fields", "header has 3", "'0,0'"]),
        ("0,0,0,25", ["found 4 fields", "'0,0,0,25'"]),
        ('0,0,"0.25', ["quote"]),
        ('0,"0"1,0.25', ["quote"]),
        ("0,0,#DIV/0!", ["column 'y_score'", "'#DIV/0!'", "--missing"]),
        ("0,0,inf", ["column 'y_score'", "'inf'", "finite"]),
        ("0,0,1e999", ["column 'y_score'", "'1e999'"]),
        ('0,0,"1,250"', ["column 'y_score'", "'1,250'", "thousands"]),
    ],
)
def test_a_bad_line_is_named(file, line, parts):
    message = refusal(file(lines("Title", HEADER, LINES[0], "", *LINES[1:3], line, *LINES[4:])))
    assert says(message, "preds.csv, line 7", *parts)


@pytest.mark.parametrize("first", ["{}", '"A{}"'])
def test_unquoted_decimal_commas_never_shift_the_columns(file, first):
    body = [f"{first.format(n)},{line.replace('.', ',')}" for n, line in enumerate(LINES, 1)]
    assert says(refusal(file(lines("id," + HEADER, *body))), "line 2", "found 5 fields")


def test_a_row_with_only_unused_values_is_counted(file):
    assert read(file(lines(HEADER + ",id", *(line + ",a" for line in LINES), ",,,b"))).excluded == {"missing_truth": 1}


def test_twin_columns_in_use(file):
    assert "more than one column named 'y_pred'" in refusal(file("y_true,y_pred,y_pred\n1,1,0\n0,0,0\n"))


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CSV.encode())))
    assert read("-").rows == ROWS
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CSV.replace("0.43", "x").encode())))
    assert "standard input, line 4" in refusal("-")


def test_a_text_label_after_300_000_numbers(file, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 1 << 18)
    found = read(file("y_true,y_pred\n" + "1,1\n0,1\n" * 150_000 + "other,1\n1,other\n"))
    assert found.classes == ["0", "1", "other"]
    assert [found.truth.count(label) for label in found.classes] == [150_000, 150_001, 1]


@pytest.mark.parametrize("size", [1, 7, 23, 64, 301])
def test_blocks_may_end_anywhere(file, monkeypatch, size):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", size)
    draw = random.Random(size)
    labels = ["a", "b,c", 'say "d"', "e\nf", 'g"\n\n"h', "日本"]
    rows = [[draw.choice(labels) for _ in range(3)] for _ in range(40)]
    stream = io.StringIO()
    for row in [["y_true", "note", "y_pred"], *rows]:
        csv.writer(stream).writerow(row)
        stream.write(draw.choice(["", "", "\r\n", ",,\r\n"]))
    found = read(file(stream.getvalue()))
    assert list(zip(found.truth, found.pred, strict=True)) == [(row[0], row[2]) for row in rows]


@pytest.mark.parametrize("size", [1, 30, 1 << 20])
@pytest.mark.parametrize("bad", ["1,oops,x", "1,0.5", '1,0.5,"open'])
def test_line_numbers_hold_across_blocks(file, monkeypatch, size, bad):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", size)
    good = [f'{truth},{score},"two\nlines"\n' for truth, score in zip(TRUTH, SCORES, strict=True)]
    assert "line 20" in refusal(file(lines("y_true,y_score,note", *good, bad, "0,0.5,x", "1,0.5,x")))


def test_the_short_cut_for_quotes_passes_exactly_the_blocks_of_plainly_quoted_fields():
    blocks = ["".join(marks) + "\n" for size in range(9) for marks in product('";a', repeat=size)]
    passed = [block for block in blocks if text._all_quoted(block.encode(), ";")]
    assert passed == [block for block in blocks if re.fullmatch(r'("a*"[;\n])+', block)]
    assert '"a";"aa"\n' in passed
