"""Counts, weights, dates, slices and splits."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from reportgen.load import source
from tests.load.support import read, refusal, says


def beside(**columns):
    rows = len(next(iter(columns.values())))
    return {"y_true": ([1, 0] * rows)[:rows], "y_pred": [1] * rows, **columns}


@pytest.mark.parametrize(
    "spelt",
    [
        ["1082.5", "2", "1234567"],
        ["1082,5", "2,000", "1234567"],
        ["1,082.50", "2", "1,234,567"],
        ["1.082,50", "2", "1.234.567"],
        ["1\xa0082,5", "2", "1 234 567"],
        ["1'082.5", "2", "1'234'567"],
    ],
)
def test_numbers_with_one_reading(spelt):
    assert read(beside(w=spelt), weight="w").mass == [1082.5, 2, 1234567]


@pytest.mark.parametrize(
    ("option", "cells", "advice"),
    [
        ("weight", ["2", "1,082"], "thousands"),
        ("weight", ["1,082.5", "1,082"], "thousands"),
        ("weight", ["2,5", "1.082"], "thousands"),
        ("weight", ["1.234.567", "1.082"], "thousands"),
        ("weight", ["2", "-1"], "0 or more"),
        ("weight", ["2", "NA"], "0 or more"),
        ("count", ["2", "1.000"], "thousands"),
        ("count", ["2", "1.5"], "--weight"),
        ("count", ["2", "many"], "number"),
    ],
)
def test_refused_sizes(option, cells, advice):
    assert says(refusal(beside(n=cells), **{option: "n"}), "row 2", "column 'n'", repr(cells[1]), advice)


def test_excluded_rows_are_counted_in_cases():
    found = read({"y_true": [1, 0, None], "y_pred": [1, 1, 1], "n": [3, 4, 5]}, count="n")
    assert (found.mass, found.excluded) == ([3, 4], {"missing_truth": 5})


DAYS = pd.to_datetime(["2024-01-02 00:00", "2024-01-13 23:30", "2024-01-31 12:00"])
ISO = ["2024-01-02", "2024-01-13", "2024-01-31"]


@pytest.mark.parametrize(
    "layout",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y", "%m/%d/%y", "%d %b %Y"),
        *("%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S-05:00", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates_as_text(layout):
    assert read(beside(day=list(DAYS.strftime(layout))), time="day").groups == ISO


@pytest.mark.parametrize(
    "days",
    [DAYS, DAYS.date, DAYS.tz_localize("America/New_York"), *(DAYS.as_unit(unit).asi8 for unit in ("s", "ms", "ns"))],
    ids=["stamps", "dates", "local time", "seconds", "milliseconds", "nanoseconds"],
)
def test_stored_dates(days):
    assert read(pd.DataFrame(beside(day=days)), time="day").groups == ISO


@pytest.mark.parametrize("layout", ["%y-%m-%d", "%Y%m%d%H", "%Y%m%d%H%M"])
def test_dates_that_pass_for_others_need_their_format(layout):
    data = beside(day=list(DAYS.strftime(layout)))
    assert "--date-format" in refusal(data, time="day")
    assert read(data, time="day", date_format=layout).groups == ISO


def test_day_or_month_first():
    data = beside(day=["01/01/2024", "02/01/2024"])
    assert says(refusal(data, time="day"), "row 2", "'02/01/2024'", "--date-format %d/%m/%Y", "--date-format %m/%d/%Y")
    assert read(data, time="day", date_format="%d/%m/%Y").groups == ["2024-01-01", "2024-01-02"]


def test_bad_dates():
    assert says(refusal(beside(day=[*ISO, "2024-02-30"]), time="day"), "row 4", "'day'", "'2024-02-30'")
    assert says(refusal(beside(day=[45292, 45293]), time="day"), "row 1", "spreadsheet")
    wrong_unit = pa.array(DAYS.as_unit("ms").asi8, pa.timestamp("s"))
    assert says(refusal(beside(day=wrong_unit), time="day"), "row 1", "'day'")
    assert "holds no dates" in refusal(beside(day=["", "NA"]), time="day")


def test_a_row_with_no_date_is_in_no_period():
    assert read(beside(day=[*ISO, ""]), time="day").groups == [*ISO, None]


@pytest.mark.parametrize(("days", "periods"), [(31, 31), (32, 5), (365, 12), (1461, 16), (3653, 10)])
def test_about_thirty_periods_at_most(days, periods):
    data = pd.DataFrame(beside(day=pd.date_range("2024-01-01", periods=days)))
    assert len(set(read(data, time="day").groups)) == periods


def test_slice_values():
    assert read(beside(c=["NA", "BR", "", " BR"]), slice="c").groups == ["NA", "BR", "(missing)", "BR"]
    assert read(beside(c=["1", "NA", "1.0", "2"]), slice="c").groups == ["1", "(missing)", "1", "2"]


@pytest.mark.parametrize("pattern", ["{}", "{:.2f}", "{:,.2f}"])
def test_many_numbers_are_banded(pattern):
    groups = read(beside(income=[pattern.format(100 * n) for n in range(100)]), slice="income").groups
    assert groups[::20] == ["under 2000", *(f"{n}000 to under {n + 2}000" for n in (2, 4, 6)), "8000 or more"]
    assert groups[19::20] == groups[::20]


def test_codes_are_not_banded():
    postcodes = [f"{n:05}" for n in range(30)]
    assert read(beside(zip=postcodes), slice="zip").groups == postcodes


def test_split():
    assert read(beside(s=["Train", "test", "valid", "test"]), split="s").excluded == {"train": 1, "other_split": 1}
    assert read(beside(s=["training", "valid", "holdout"]), split="s").excluded == {"train": 1}
    assert says(refusal(beside(s=["a", "b"]), split="s"), "'a', 'b'", "--split")


@pytest.mark.parametrize("option", ["id", "slice", "time", "split", "cluster"])
def test_lists_group_nothing(option):
    assert says(refusal(beside(tags=[["a"], ["b"]]), **{option: "tags"}), "'tags'", "lists", f"--{option}")


def test_every_row_needs_a_cluster():
    assert says(refusal(beside(user=["a", "b", ""]), cluster="user"), "row 3", "--cluster")


@pytest.mark.parametrize("first", [1_000_000, 20_260_101, 2**52])
def test_large_numbers_are_banded_as_small_ones_are(first):
    groups = read(beside(store=[first + at for at in range(50)]), slice="store").groups
    assert [groups.count(name) for name in dict.fromkeys(groups)] == [10] * 5
    assert groups[10] == f"{first + 10} to under {first + 20}"


def test_bands_of_more_numbers_than_are_kept_hardly_move(monkeypatch):
    monkeypatch.setattr(source, "chunk_rows", lambda values_per_row: 30_000)
    values = 1e9 + np.random.default_rng(0).lognormal(size=100_000)
    first, second = (Counter(read(beside(x=order), slice="x").groups) for order in (values, np.sort(values)))
    assert first == second and list(first.values()) == pytest.approx([20_000] * 5, abs=50)


@pytest.mark.parametrize("stray", ["1970-01-01", "9999-12-31", "0001-01-01", "2019-05-05", "2031-01-01"])
def test_a_stray_date_is_in_no_period_and_stretches_none(stray):
    days = list(pd.date_range("2024-01-01", periods=182).strftime("%Y-%m-%d"))
    assert read(beside(day=[*days, stray]), time="day").groups == [*read(beside(day=days), time="day").groups, None]


def test_a_placeholder_date_is_a_stray_however_common():
    assert read(beside(day=["1970-01-01"] * 9 + ISO), time="day").groups == [None] * 9 + ISO


def test_strays_go_by_counts_and_not_by_lines():
    data = beside(day=[*ISO, "2021-01-01"], n=[100, 100, 100, 1])
    assert read(data, time="day", count="n").groups == [*ISO, None]
