"""`reportgen inspect`."""

import shlex

import pandas as pd
import pytest
from typer.testing import CliRunner

from reportgen.cli import app
from tests.load.layouts import LAYOUTS
from tests.load.support import CSV, TRUTH, read, says


@pytest.fixture(autouse=True)
def _away_from_any_configuration(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)])


def fixing_options(output):
    words = shlex.split(output.strip().splitlines()[-1])
    options = {}
    for flag, value in zip(words[::2], words[1::2], strict=True):
        name = "classes" if flag == "--class" else flag[2:].replace("-", "_")
        options[name] = [*options.get(name, []), value] if name in ("classes", "score", "slice") else value
    return options


def test_it_tells_every_choice_and_writes_nothing(file, tmp_path):
    rows = "".join(f"{line},a\n" for line in [*CSV.splitlines()[1:], "NA,1,0.5"])
    shown = inspect(file(f"March\nill,y_pred,y_score,note\n{rows}".replace(",", ";")))
    assert shown.exit_code == 0
    assert says(
        " ".join(shown.stdout.split()),
        "preds.csv: binary",
        "7 read, 6 used; 1 with no truth. Taken as missing: “NA”",
        "Classes “0” 4 (66.7%), “1” 2 (33.3%)",
        "Positive class “1”, by convention",
        "Truth “ill”, assumed",
        "Prediction “y_pred”, by its name",
        "Read as probabilities, since all lie within 0 to 1",
        "Not used “note”",
        "Separated by semicolons; 1 line above the header skipped",
        "--delimiter ';' --skip-rows 1 --truth ill --pred y_pred --score y_score --score-kind probability --positive 1",
    )
    assert [path.name for path in tmp_path.iterdir()] == ["preds.csv"]


@pytest.mark.parametrize("tool", LAYOUTS)
def test_the_options_that_it_gives_read_the_same(tmp_path, tool):
    pd.DataFrame(LAYOUTS[tool]).to_parquet(path := tmp_path / "p.parquet")
    inferred, stated = read(path), read(path, **fixing_options(inspect(path).stdout))
    assert (stated.classes, stated.rows) == (inferred.classes, inferred.rows)
    assert {choice.why for choice in stated.reading.choices if choice.role != "slice"} == {"named"}


def test_it_says_how_two_margins_are_read():
    pd.DataFrame({"y": TRUTH, "score_0": range(6), "score_1": range(6, 18, 2)}).to_excel("p.xlsx")
    assert says(inspect("p.xlsx").stdout, "the positive class's minus the other's", "Sheet “Sheet1”")


def test_spaces_as_separators(file):
    assert says(inspect(file(CSV.replace(",", " "))).stdout, "Separated by spaces", "--delimiter ' '")


def test_bad_input_is_one_message_and_exit_2(file):
    shown = inspect(file(CSV.replace("0.43", "oops")))
    assert (shown.exit_code, shown.stdout) == (2, "")
    assert shown.stderr.startswith("Error: preds.csv, line 4, column 'y_score': found 'oops'.")
    assert shown.stderr.count("\n") == 1
