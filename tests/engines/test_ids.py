"""Joins and repeated ids: what goes through DuckDB must be what memory gives."""

import datetime
import decimal
import tempfile
from collections import Counter
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import reportgen
from reportgen.engines import matching, repeats
from reportgen.load import source
from tests.commands import write_csv
from tests.helpers import binary, result_of, values
from tests.load.support import write_parts

DAY = datetime.datetime(2026, 3, 29, 1, 30)
COLUMNS = {
    "float32": pa.array([0.1, None, 0.3], pa.float32()),
    "nan": pa.array([float("nan"), float("-inf"), 5e-324]),
    "unsigned": pa.array([2**64 - 1, 0, None], pa.uint64()),
    "bool": pa.array([True, None, False]),
    "text": pa.array(["Я", "", " a\0b"]),
    "nothing": pa.nulls(3),
    "lists": pa.array([[0.1, 0.9], None, []], pa.list_(pa.float32())),
    "fixed lists": pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.int8(), 2)),
    "records": pa.array([{"label": "a", "score": 0.5}, None, {"label": "b", "score": None}]),
    "zoned": pa.array([DAY, None, DAY], pa.timestamp("ns", "Asia/Kolkata")),
    "date": pa.array([DAY.date(), None, datetime.date(9999, 12, 31)]),
    "decimal": pa.array([decimal.Decimal("1.50"), None, decimal.Decimal("-2")], pa.decimal256(50, 2)),
    "grades": pa.DictionaryArray.from_arrays([2, 0, None], ["low", "mid", "high"], ordered=True),
}


@pytest.fixture(params=["in memory", "spilled"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_VALUES", 1)
    monkeypatch.setattr(source, "FEWEST_CHUNK_ROWS", 64)
    if request.param == "spilled":
        monkeypatch.setattr(matching, "HELD_BYTES", 0)
        monkeypatch.setattr(repeats, "MOST_HASHES", 0)


@pytest.mark.parametrize("name", COLUMNS)
def test_values_come_through_a_join_unchanged(either_way, name):
    theirs = pa.table({"c0": ["a", "b", None], "c1": COLUMNS[name]}).take([0, 1, 2, 2])
    theirs = theirs.set_column(0, "c0", pa.array(["a", "b", "A", None]))
    mine = pa.table({"c0": ["A", None, "b", "z", "a"]})
    with ExitStack() as cleanup:
        beside, matched = matching.in_order_of(
            lambda: iter([mine[:2], mine[2:]]), lambda: iter([theirs[:1], theirs[1:]]), cleanup
        )
        found = pa.concat_tables(chunk.table for chunk in beside.chunks(["c1"]))["c1"]
    a, b, c = COLUMNS[name].to_pylist()
    assert matched == 3 and str(found.to_pylist()) == str([c, None, b, None, a])
    if name == "grades":
        assert found.type.ordered and found.chunk(0).dictionary.to_pylist() == ["low", "mid", "high"]


@pytest.mark.parametrize("seed", range(4))
def test_repeats_are_those_that_a_counter_finds(either_way, seed):
    random = np.random.default_rng(seed)
    ids, train = random.integers(10 ** (2 + 2 * seed), size=500).astype(str), random.integers(2, size=500)
    table = pa.table({"id": ids, "train": train.astype(np.int8)})
    found, example = repeats.find_repeats(lambda then: (then(table[at : at + 70]) for at in range(0, 500, 70)))
    evaluated = Counter(ids[train == 0])
    expected = sum(times > 1 for times in evaluated.values()), len(set(evaluated) & set(ids[train == 1]))
    assert found == repeats.IdCheck(*expected)
    assert example == min((one for one, times in Counter(ids).items() if times > 1), default="")


def test_files_in_another_order_and_in_uneven_parts(either_way, tmp_path, monkeypatch):
    frame = pd.DataFrame(binary()).assign(id=range(400), old=binary(seed=1)["y_score"])
    expected = result_of(frame, compare="old")
    other = pa.Table.from_pandas(frame[["id", "y_true", "old"]].rename(columns={"old": "y_score"}))
    shuffled = other.take(np.random.default_rng(0).permutation(400))
    parts = write_parts(tmp_path / "old", {"a.parquet": shuffled[:33], "b.parquet": shuffled[33:]})
    in_order = write_parts(tmp_path / "ordered", {"a.parquet": other[:33], "b.parquet": other[33:]})
    key = write_csv(tmp_path / "key.csv", frame[["id", "y_true"]][::-1])
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for found in (
        result_of(frame[["id", "y_score"]], truth_file=key, compare_file=parts, id="id"),
        result_of(frame[["y_true", "y_score"]], compare_file=in_order),
    ):
        assert [values(found, at) for at in (0, 1)] == [pytest.approx(values(expected, at)) for at in (0, 1)]
        assert found["comparisons"][0]["metrics"]["roc_auc"] == pytest.approx(
            expected["comparisons"][0]["metrics"]["roc_auc"]
        )
    assert not list(scratch.iterdir())


def test_a_repeated_key_is_named(either_way, tmp_path):
    frame = pd.DataFrame(binary()).assign(id=range(400))
    key = write_csv(tmp_path / "key.csv", frame[["id", "y_true"]].replace({"id": {399: 17}}))
    with pytest.raises(reportgen.InputError, match=r"more than once.*17|17.*more than once"):
        reportgen.evaluate(frame[["id", "y_score"]], truth_file=key, id="id")
