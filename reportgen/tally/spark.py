"""The engine for Spark: executors run the counting function through mapInArrow, and only its results come back."""

import os
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import Any, Self
from urllib.parse import urlsplit

import pyarrow as pa

from reportgen.errors import InputError, ReportgenError, quote
from reportgen.load.formats import FORMATS
from reportgen.load.source import BadValue, IdCheck, Partial, chunk_rows, no_rows, refuse_twin_columns, repeated_key

HEAD_ROWS = 1000
MOST_RESULTS = 16
"""Beyond this many partitions, executors add up the partial results before the driver does."""
INSTALL = 'Spark needs the optional extra. In a clone of reportgen, run: pip install ".[spark]"'


def open_spark(data: Any, cleanup: ExitStack) -> "SparkEngine":
    try:
        from pyspark.errors import PySparkException
        from pyspark.sql import SparkSession
    except ImportError:
        raise ReportgenError(INSTALL) from None
    # pyspark warns about pandas 3 on every Arrow call, though nothing here passes through pandas.
    cleanup.enter_context(warnings.catch_warnings())
    warnings.filterwarnings("ignore", module="pyspark")
    if hasattr(data, "mapInArrow"):
        return SparkEngine(data, "Spark table")
    if not isinstance(data, str | os.PathLike) or str(data) == "-":
        raise InputError("The Spark engine takes a Spark frame or the path of Parquet data.")

    name = PurePosixPath(urlsplit(str(data)).path).name or "input"
    if FORMATS.get(PurePosixPath(name.removesuffix(".gz")).suffix.lower(), "Parquet") != "Parquet":
        raise InputError(
            f"--engine spark reads Parquet, not {name}. Load it in Spark and pass the frame to evaluate()."
        )
    session = SparkSession.getActiveSession()
    if session is None:
        try:
            session = SparkSession.builder.appName("reportgen").getOrCreate()
        except PySparkException as error:
            raise ReportgenError(f"Spark did not start ({_first_line(error)}). It needs Java 17 or later.") from None
        cleanup.callback(session.stop)
    with _reading(name):
        return SparkEngine(session.read.option("mergeSchema", "true").parquet(str(data)), name)


def _first_line(error: Exception) -> str:
    return str(error).strip().splitlines()[0][:300]


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except ReportgenError:
        raise
    except Exception as error:
        text = str(error)
        if "No module named 'reportgen'" in text:
            raise ReportgenError("Spark's executors cannot import reportgen. Install it on every node.") from None
        marks = ("PATH_NOT_FOUND", "UNABLE_TO_INFER_SCHEMA", "FAILED_READ_FILE", "CANNOT_READ_FILE", "CANNOT_MERGE")
        if cause := next((line for line in text.splitlines() if any(mark in line for mark in marks)), None):
            raise InputError(f"Spark cannot read {name}: {cause[cause.find('[') :][:400]}") from None
        raise


class SparkEngine:
    def __init__(self, frame: Any, name: str) -> None:
        self.name, self.columns = name, list(frame.columns)
        self.notes: dict[str, str] = {}
        # Numbered names keep dots, backticks and Spark's disregard of case out of the way.
        self._frame = frame.toDF(*(f"c{place}" for place in range(len(self.columns))))

    def sha256(self) -> None:
        return None

    def _select(self, columns: Sequence[str]) -> tuple[Any, list[str]]:
        names = list(dict.fromkeys(columns))
        refuse_twin_columns(self.name, self.columns, names)
        return self._frame.select(*(f"c{self.columns.index(name)}" for name in names)), names

    def head(self, columns: Sequence[str]) -> pa.Table:
        frame, names = self._select(columns)
        with _reading(self.name):
            return frame.limit(HEAD_ROWS).toArrow().rename_columns(names)

    def fold(self, count: Callable[[pa.Table], Partial], columns: Sequence[str], task: str) -> Partial:
        frame, names = self._select(columns)
        results = frame.mapInArrow(partial(_count_partition, count, names, self.name), "result binary")
        with _reading(self.name):
            if _partitions(frame) > MOST_RESULTS:
                results = results.repartition(MOST_RESULTS).mapInArrow(_add_partition, "result binary")
            # The results come from this same program, run by the user's own executors.
            total = _add(pickle.loads(row.result) for row in results.toLocalIterator(prefetchPartitions=True))
        if isinstance(total, InputError):
            raise total
        if total is None:
            raise no_rows(self.name)
        return total

    def join(self, other: Self, renamed: dict[str, str], keys: tuple[str, str] | None) -> int:
        if keys is None:
            raise InputError("Spark keeps no order of rows, so --compare-file needs --id to match them.")
        left, right = self._keyed(keys[0]), other._keyed(keys[1])
        added = {f"c{other.columns.index(old)}": f"c{len(self.columns) + at}" for at, old in enumerate(renamed)}
        right = right.select("key", *(right[old].alias(new) for old, new in added.items()))
        spare = right.join(left, "key", "left_anti").count()
        if spare == right.count():
            raise InputError(f"{self.name} and {other.name} share no value of {quote(keys[0])}. Check --id.")
        self._frame = left.join(right, "key", "left").drop("key")
        self.columns = self.columns + list(renamed.values())
        return int(spare)

    def _keyed(self, column: str) -> Any:
        """The frame with its ids as text, spelt as identifiers() spells them."""
        from pyspark.sql import functions

        text = functions.trim(self._frame[f"c{self.columns.index(column)}"].cast("string"))
        key = functions.nullif(functions.regexp_replace(text, r"^(\d+)\.0$", "$1"), functions.lit(""))
        keyed = self._frame.withColumn("key", key)
        if twice := keyed.dropna(subset="key").groupBy("key").count().where("count > 1").first():
            raise repeated_key(self.name, column, twice.key)
        return keyed

    def check_ids(self, ids_of: Callable[[pa.Table], pa.Table], columns: Sequence[str]) -> IdCheck:
        from pyspark.sql import functions

        frame, names = self._select(columns)
        marked = frame.mapInArrow(partial(_mark_ids, ids_of, names), "id string, train long")
        by_id = marked.groupBy("id").agg(
            functions.expr("sum(1 - train) evaluated"), functions.expr("sum(train) trained")
        )
        totals = by_id.selectExpr("count_if(evaluated > 1)", "count_if(evaluated > 0 and trained > 0)").first()
        return IdCheck(*map(int, totals))


def _partitions(frame: Any) -> int:
    # Spark Connect has no RDDs, and so cannot tell.
    return MOST_RESULTS + 1 if ".connect." in type(frame).__module__ else int(frame.rdd.getNumPartitions())


def _tables(batches: Iterable[pa.RecordBatch], names: list[str]) -> Iterator[pa.Table]:
    """Spark's batches are small, so several are counted at a time."""
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        size += batch.nbytes
        if size >= 8 * chunk_rows(1):
            yield pa.Table.from_batches(waiting).rename_columns(names)
            waiting, size = [], 0
    if any(map(len, waiting)):
        yield pa.Table.from_batches(waiting).rename_columns(names)


def _add(results: Iterable[Any]) -> Any:
    total = None
    for result in results:
        if isinstance(result, InputError):
            return result
        if total is None:
            total = result
        else:
            total.merge(result)
    return total


def _send(total: Any) -> Iterator[pa.RecordBatch]:
    if total is not None:
        yield pa.record_batch({"result": pa.array([pickle.dumps(total)], pa.binary())})


def _count_partition(
    count: Callable[[pa.Table], Any], names: list[str], name: str, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    # Bad input travels back as a value. Raised here, Spark would retry it and bury it in a stack trace.
    try:
        total = _add(map(count, _tables(batches, names)))
    except BadValue as bad:
        total = bad.at(name)
    except InputError as error:
        total = error
    yield from _send(total)


def _add_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    yield from _send(_add(pickle.loads(result.as_py()) for batch in batches for result in batch["result"]))


def _mark_ids(
    ids_of: Callable[[pa.Table], pa.Table], names: list[str], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for table in _tables(batches, names):
        yield from ids_of(table).to_batches()
