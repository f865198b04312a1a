"""Values are what their writer meant, whatever their storage."""

import json
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.helpers import run
from tests.load.support import TABLE, TRUTH, read, refusal, says

ARROW = pa.table(TABLE)


@pytest.mark.parametrize(
    ("unit", "starts"),
    [
        ("M", ["2024-01-01", "2024-02-01", "2024-03-01"]),
        ("D", ["2024-01-01", "2024-01-02", "2024-01-03"]),
        ("W", ["2024-01-01", "2024-01-08", "2024-01-15"]),
        ("24h", ["2024-01-01", "2024-01-02", "2024-01-03"]),
        ("Q", ["2024-01-01", "2024-04-01", "2024-07-01"]),
        ("Q-MAR", ["2024-01-01", "2024-04-01", "2024-07-01"]),
        ("Y", ["2024-01-01", "2025-01-01", "2026-01-01"]),
    ],
)
def test_periods_fall_on_their_first_days(tmp_path, unit, starts):
    frame = pd.DataFrame(TABLE).assign(when=pd.period_range("2024-01-01", periods=3, freq=unit).repeat(2))
    frame.loc[5, "when"] = pd.NaT
    frame.to_parquet(tmp_path / "p.parquet")
    frame.to_feather(tmp_path / "p.feather")
    for data in (frame, tmp_path / "p.parquet", tmp_path / "p.feather"):
        assert read(data, time="when").groups == [*sorted(starts * 2)[:5], None]
        assert read(data, slice="when").groups == read(frame, slice="when").groups


def test_periods_are_known_to_a_process_in_which_pandas_has_not_registered_them(tmp_path):
    frame = pd.DataFrame(TABLE).assign(month=pd.period_range("2024-01", periods=2, freq="M").repeat(3))
    frame[["y_true", "month"]].to_parquet(tmp_path / "key.parquet")
    frame[["y_score"]].to_parquet(tmp_path / "p.parquet")
    done = run("build", "p.parquet", "--truth-file", "key.parquet", "--slice", "month", "-o", "-", cwd=tmp_path)
    assert {one["name"] for one in json.loads(done.stdout)["models"][0]["slices"]} == {"month=2024-01", "month=2024-02"}


def test_years_as_an_older_pandas_wrote_them():
    marks = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "A-DEC"}'}
    table = ARROW.append_column(pa.field("year", pa.int64(), metadata=marks), [[53, 54] * 3])
    assert read(table, slice="year").groups == ["2023", "2024"] * 3


def test_uuids_match_their_text_and_are_printed_as_it(tmp_path):
    ids = [UUID(int=number << 70) for number in range(6)]
    stored = pa.array([one.bytes for one in ids], pa.binary(16)).cast(pa.uuid())
    # Without Arrow's own schema, as DuckDB and Java write them.
    pq.write_table(pa.table({"id": stored, "y_score": TABLE["y_score"]}), tmp_path / "p.parquet", store_schema=False)
    pd.DataFrame({"id": ids, "y_true": TRUTH})[::-1].to_csv(tmp_path / "key.csv", index=False)
    assert read(tmp_path / "p.parquet", truth_file=tmp_path / "key.csv", id="id").truth == TRUTH
    assert read(ARROW.append_column("site", stored), slice="site").groups == list(map(str, ids))


@pytest.mark.parametrize("kind", [pa.decimal32(3, 1), pa.decimal64(12, 2)], ids=str)
def test_a_narrow_decimal_truth(kind):
    assert read(ARROW.set_column(0, "y_true", pa.array(map(Decimal, TRUTH), kind))).truth == TRUTH


@pytest.mark.parametrize(
    ("zone", "hours"),
    [("GMT+08:00", 8), ("UTC-3", -3), ("+05", 5), ("GMT+0530", 5.5), ("PST", -7), ("IST", 5.5), ("Z", 0)],
)
def test_javas_zones_put_midnight_where_java_does(tmp_path, zone, hours):
    midnight = datetime(2024, 7, 2, tzinfo=UTC) - timedelta(hours=hours)
    times = pa.array([midnight - timedelta(seconds=1), midnight] * 3).cast(pa.timestamp("us", zone))
    pq.write_table(ARROW.append_column("at", times), tmp_path / "p.parquet")
    assert read(tmp_path / "p.parquet", time="at").groups == ["2024-07-01", "2024-07-02"] * 3


def test_an_unknown_zone_is_named():
    table = ARROW.append_column("at", pa.array(range(6), pa.timestamp("s", "Mars/Olympus")))
    assert says(refusal(table, time="at"), "'at'", "'Mars/Olympus'")


@pytest.mark.parametrize("wrap", [list, pd.Series])
def test_each_time_keeps_its_own_offset(wrap):
    zones = [timezone(timedelta(hours=hours)) for hours in (-8, 9, 0)] + [None]
    times = [datetime(2024, 3, 5, hour, tzinfo=zone) for hour, zone in zip((23, 1, 2, 3), zones, strict=True)]
    found = read(TABLE | {"at": wrap([*times, None, datetime(2024, 3, 6, tzinfo=zones[1])])}, time="at")
    assert found.groups == ["2024-03-05"] * 4 + [None, "2024-03-06"]


def test_a_number_among_dates_is_not_counted_from_1970():
    assert "45303" in refusal(TABLE | {"day": [date(2024, 1, 1)] * 5 + [45303]}, time="day")
